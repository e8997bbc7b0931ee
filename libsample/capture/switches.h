/* Tells from a few of the target's threads whether it switches so often that a timer on each
 * thread, which the kernel stops and starts at every switch, would slow it. */
#ifndef SPROF_CAPTURE_SWITCHES_H
#define SPROF_CAPTURE_SWITCHES_H

#include "procfs/procfs.h"

#define SPROF_WATCHED_THREADS 8

/* Zeroed, it watches none. */
struct sprof_switches {
    int32_t suggested[SPROF_WATCHED_THREADS];
    size_t suggested_count;
    struct sprof_watched_thread {
        int32_t tid;
        struct sprof_schedule_stat stat;
    } watched[SPROF_WATCHED_THREADS];
    size_t watched_count;
    uint64_t first_look_ns;
    uint64_t looked_ns;
    double slice_ns; /* the mean, when switches were last found to be many */
};

/* Takes a thread that has just been sampled. */
void sprof_switches_suggest(struct sprof_switches *switches, int32_t tid);

/* The time between two looks, which grows with the run. */
uint64_t sprof_switches_interval_ns(const struct sprof_switches *switches, uint64_t now_ns);

/* Looks at the threads, unless it has done so of late: then it is false. `busy_cpus` is about how
 * many the whole target keeps busy. */
bool sprof_switches_are_many(struct sprof_switches *switches, uint64_t now_ns, double busy_cpus);

#endif
