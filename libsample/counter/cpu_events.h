/* Keeps the recipes that are for CPUs open there, as CPUs come and go and the target moves. */
#ifndef SPROF_COUNTER_CPU_EVENTS_H
#define SPROF_COUNTER_CPU_EVENTS_H

#include "counter/counters.h"

/* Zeroed, it is closed. The owner sets the first two fields, and closing frees them. */
struct sprof_cpu_events {
    char *cgroup;          /* a folder; NULL for everything */
    sprof_cpu_list wanted; /* the CPUs to sample */
    struct sprof_counters *counters;
    SPROF_VEC(struct sprof_cpu_post) posts; /* in the order of the plan's CPUs */
    uint64_t checked_ns;
    struct sprof_random random;
};

/* Whether sprof may open events on a CPU, for a cgroup if one is given. 0, or the errno. */
int sprof_cpu_events_try(const struct sprof_plan *plan, const char *cgroup);

/* Does nothing if no recipe is for CPUs. */
bool sprof_cpu_events_open(struct sprof_cpu_events *events, struct sprof_counters *counters,
                           struct sprof_error *error);

/* A CPU that goes offline loses its events for good. Called every second or so, this notes that in
 * the run, and opens them anew once the CPU is back. */
void sprof_cpu_events_revive(struct sprof_cpu_events *events);

/* Samples these CPUs too. */
bool sprof_cpu_events_add_cpus(struct sprof_cpu_events *events, const sprof_cpu_list *cpus,
                               struct sprof_error *error);

/* Gives a new period to each timer that has had its own for long, so that no loop stays in step
 * with it. Call it right after a drain, since a counter remembers only one earlier period. */
void sprof_cpu_events_dither(struct sprof_cpu_events *events);

void sprof_cpu_events_close(struct sprof_cpu_events *events);

#endif
