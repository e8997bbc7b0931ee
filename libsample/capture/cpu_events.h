/* The plan's events on CPUs, for all that runs there or for one cgroup. */
#ifndef SPROF_CAPTURE_CPU_EVENTS_H
#define SPROF_CAPTURE_CPU_EVENTS_H

#include "capture/counters.h"
#include "capture/cpu_list.h"

/* Zeroed, it is closed. The owner sets the first two fields, and closing frees them. */
struct sprof_cpu_events {
    char *cgroup;          /* a folder; NULL for everything */
    sprof_cpu_list wanted; /* the CPUs to sample; mappings are followed on all */
    struct sprof_counters *counters;
    size_t event_count;
    SPROF_VEC(struct sprof_cpu_post) posts; /* in the order of the plan's CPUs */
    uint64_t checked_ns;
};

/* Whether sprof may open events on a CPU, for a cgroup if one is given. 0, or the errno. */
int sprof_cpu_events_try(const struct sprof_plan *plan, const char *cgroup);

/* Opens the first `event_count` of the plan's events, and adds them to `counters`. */
bool sprof_cpu_events_open(struct sprof_cpu_events *events, struct sprof_counters *counters,
                           size_t event_count, struct sprof_error *error);

/* A CPU that goes offline loses its events for good. Called every second or so, this notes that in
 * the run, and opens them anew once the CPU is back. */
void sprof_cpu_events_revive(struct sprof_cpu_events *events, struct sprof_run *run);

void sprof_cpu_events_close(struct sprof_cpu_events *events);

#endif
