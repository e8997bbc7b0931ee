/* A plan's events, opened on a target in the best way that the machine and the user's rights allow.
 * It reads no record. */
#ifndef SPROF_COUNTER_EVENT_SET_H
#define SPROF_COUNTER_EVENT_SET_H

#include "counter/attach.h"
#include "counter/cpu_events.h"
#include "probe/probes.h"
#include "sprof/counting.h"

/* Zeroed, it is closed. It must not move while open. */
struct sprof_event_set {
    struct sprof_plan plan;
    struct sprof_setup setup;
    struct sprof_bpf *bpf; /* NULL when it is not used */
    struct sprof_cpu_rings rings;
    struct sprof_counters counters;
    struct sprof_cpu_events cpu_events;
    struct sprof_attached attached;
    struct sprof_probes probes;
};

/* Does all that is slow and leaves the target alone. Adds the events to `run`, with notes and
 * properties on how they are sampled. Raises the soft limit on descriptors. Close the set whatever
 * the result. */
bool sprof_event_set_prepare(struct sprof_event_set *set, const struct sprof_target *target,
                             const struct sprof_record_options *options, struct sprof_run *run,
                             struct sprof_error *error);

/* Likewise for events that are only counted, which need no rings. */
bool sprof_event_set_prepare_counting(struct sprof_event_set *set,
                                      const struct sprof_target *target,
                                      const struct sprof_counting_options *options,
                                      struct sprof_run *run, struct sprof_error *error);

/* Sampling begins: at once, or at a command's exec. Adds to the target the processes it finds. */
bool sprof_event_set_open(struct sprof_event_set *set, struct sprof_target *target,
                          struct sprof_error *error);

void sprof_event_set_close(struct sprof_event_set *set);

#endif
