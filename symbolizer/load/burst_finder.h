/* Tells the bursts in one recording from the times of its samples. A burst takes in every thread
 * and event. Where in doubt it sees a burst, which can only widen an interval. */
#ifndef SPROF_LOAD_BURST_FINDER_H
#define SPROF_LOAD_BURST_FINDER_H

#include "analysis/profile.h"

/* It looks at one stretch of time after another, each as long as the longest burst. */
struct sprof_burst_finder {
    struct sprof_bursts *bursts;
    struct sprof_recording *recording;
    uint32_t earlier_bursts; /* those of other recordings */
    bool has_started;
    bool expects_bursts; /* until the first sign of one, only the threads' times are kept */
    uint32_t main_event; /* an index in the profile's events */
    uint64_t period_ns;  /* of the main event; 0: there can be no bursts */
    SPROF_VEC(uint64_t) thread_time_ns; /* of each thread's last sample of the main event */
    uint64_t found_samples;

    uint64_t start_ns;
    uint64_t length_ns;
    uint64_t main_samples;
    uint64_t all_samples;
    bool has_close_samples;
    SPROF_VEC(struct sprof_burst_sample) kept;
};

struct sprof_burst_finder sprof_burst_finder_of(struct sprof_bursts *bursts,
                                                struct sprof_recording *recording);

/* Takes each sample as it was read. `cell` is NULL for one that the filters drop. These two are
 * false when memory runs out. */
bool sprof_burst_finder_take(struct sprof_burst_finder *finder, const struct sprof_sample *sample,
                             const struct sprof_cell *cell);

bool sprof_burst_finder_finish(struct sprof_burst_finder *finder);

void sprof_burst_finder_clear(struct sprof_burst_finder *finder);

#endif
