/* Works out a run's counts, losses and CPU time. All are totals since the start, and never fall. */
#ifndef SPROF_CAPTURE_TALLY_H
#define SPROF_CAPTURE_TALLY_H

#include "counter/event_set.h"
#include "source/dispatcher.h"

struct sprof_tally_input {
    const struct sprof_target *target;
    const struct sprof_event_set *set;   /* as last read */
    const struct sprof_weights *weights; /* of each event */
    struct sprof_cpu_use charged;        /* the sum of the accounts */
    struct sprof_overhead overhead;
    uint64_t announced_lost;
    bool ring_was_full;
    uint64_t new_tasks;
    uint64_t new_tasks_in_bursts;
    bool some_left_events; /* a process is known to have run on without them */
    bool used_bursts;
};

/* False when the CPU time has to come from the accounts alone. */
bool sprof_trusts_time_keeper(const struct sprof_event_set *set);

void sprof_update_tallies(struct sprof_run *run, const struct sprof_tally_input *input);

#endif
