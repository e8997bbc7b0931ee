/* What threads were doing, in a profile with the wall clock. */
#ifndef SPROF_ANALYSIS_STATES_H
#define SPROF_ANALYSIS_STATES_H

#include "analysis/profile.h"

/* From SPROF_STATE_RUNNING on; ends with NULL. */
extern const char *const sprof_state_names[];

static inline const char *sprof_state_name(enum sprof_thread_state state)
{
    return sprof_state_names[state - SPROF_STATE_RUNNING];
}

/* A sample of any other event than the wall clock shows its thread running. */
enum sprof_thread_state sprof_state_of(const struct sprof_catalog *catalog, uint32_t attributes);

/* True for running, and for the waits in the middle of work; the others may be waits for work. */
static inline bool sprof_state_is_work(enum sprof_thread_state state)
{
    return state <= SPROF_STATE_DISK;
}

/* Its index in the profile's events; SPROF_NO_ID without one. */
uint32_t sprof_wall_event(const struct sprof_profile *profile);

/* A sample of the wall clock stands for the time that leads up to it, which may be half a second.
 * Any other has no length. */
uint64_t sprof_sample_length_ns(const struct sprof_catalog *catalog,
                                const struct sprof_sample *sample);

/* Narrows a sample to its part in a window. False, with the sample untouched, when it has none. */
bool sprof_clip_sample(const struct sprof_catalog *catalog, const struct sprof_time_window *window,
                       struct sprof_sample *sample);

/* Goes back through a sample, in pieces that lie within one step of time each. */
struct sprof_piece {
    uint64_t time_ns;
    struct sprof_cost cost; /* only the first piece counts as a sample */

    uint64_t weight;
    uint64_t earliest_ns;
    uint64_t rest_end_ns;
    uint64_t rest_ns;
    bool has_begun;
};
/* What lies before `earliest_ns` is part of the last piece. */
struct sprof_piece sprof_pieces_of(const struct sprof_catalog *catalog,
                                   const struct sprof_sample *sample, uint64_t earliest_ns);
bool sprof_next_piece(struct sprof_piece *piece, uint64_t step_ns);

#endif
