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

#endif
