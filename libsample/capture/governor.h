/* Watches how the target behaves, and changes how it is sampled to suit: bursts when a steady timer
 * on each thread would cost or mislead, and a larger copy when stacks outgrow it. As a filter, it
 * keeps only those samples of a burst that fall in its window, and corrects their weights. */
#ifndef SPROF_CAPTURE_GOVERNOR_H
#define SPROF_CAPTURE_GOVERNOR_H

#include "capture/calibration.h"
#include "capture/switches.h"
#include "collect/collector.h"
#include "counter/event_set.h"
#include "counter/pacer.h"
#include "source/source.h"

/* Zeroed, it does nothing. */
struct sprof_governor {
    struct sprof_event_set *set;
    struct sprof_pacer *pacer; /* NULL when no event on a thread is paced */
    struct sprof_calibration calibration;
    struct sprof_switches switches;
    unsigned gear;
    bool used_bursts;
    uint64_t tasks_in_bursts; /* those that started while they were on */
    uint32_t blind_copy_size; /* of the BPF program's */
    uint64_t start_ns;
    uint64_t steered_ns;
    uint64_t bursts_until_ns;
    uint64_t hold_ns;
    struct sprof_stack_counts stacks_seen;

    /* Counts that fade over a few seconds. */
    double samples;
    double exits;
    double stacks;
    double cut_stacks;
};

/* `set` is open, and must stay so until the governor is closed. */
bool sprof_governor_start(struct sprof_governor *governor, struct sprof_event_set *set,
                          struct sprof_error *error);
struct sprof_filter sprof_governor_filter(struct sprof_governor *governor);

/* Call it after each drain. False when memory runs out. */
bool sprof_governor_steer(struct sprof_governor *governor, uint64_t now_ns,
                          struct sprof_stack_counts stacks);

/* How long the next drain may wait. */
uint64_t sprof_governor_patience_ns(const struct sprof_governor *governor, uint64_t now_ns);

void sprof_governor_close(struct sprof_governor *governor);

#endif
