/* The live source of kernel records: the target, its events and their rings. */
#ifndef SPROF_CAPTURE_CAPTURE_H
#define SPROF_CAPTURE_CAPTURE_H

#include <poll.h>

#include "capture/accounts.h"
#include "capture/attach.h"
#include "capture/cpu_events.h"
#include "capture/launch.h"
#include "capture/members.h"
#include "capture/merge.h"
#include "capture/overlap.h"
#include "collect/collector.h"
#include "step/stepper.h"

enum sprof_target_state {
    SPROF_TARGET_RUNS,
    SPROF_TARGET_LEFT_CHILDREN, /* the command has ended, but not all that it started */
    SPROF_TARGET_ENDED,
};

/* Zeroed, it is closed. It must not move while open. */
struct sprof_capture {
    struct sprof_run *run;
    const struct sprof_launch *launch; /* NULL when attached */
    uint64_t last_mapping_ns;          /* when the target last mapped code */
    struct sprof_stepper *stepper;     /* the caller's to set and free; may be NULL */
    bool command_ended;
    struct sprof_plan plan;
    SPROF_VEC(struct sprof_layout) layouts; /* of the plan's events */
    struct sprof_cpu_rings rings;
    struct sprof_merge merge;
    struct sprof_counters counters;
    struct sprof_attached attached;
    struct sprof_overlap overlap;
    bool on_cpus; /* the events are on CPUs, not threads; only then are the next two in use */
    struct sprof_cpu_events cpu_events;
    struct sprof_members members;
    struct sprof_accounts accounts;
    uint64_t announced_lost; /* the sum of the kernel's records of losses */
    uint64_t clock_offset_ns;
    uint64_t drained_ns;
    uint64_t glance_due_ns;
    uint64_t survey_due_ns;
    SPROF_VEC(struct pollfd) watches;
};

/* Opens events on the held command of `launch`, or on the target in `options`, and adds them and
 * the start time to `run`. Close the capture whatever the result. */
bool sprof_capture_open(struct sprof_capture *capture, const struct sprof_record_options *options,
                        const struct sprof_launch *launch, struct sprof_run *run,
                        struct sprof_error *error);
void sprof_capture_close(struct sprof_capture *capture);

/* Sleeps until a ring wants draining, `wake_fd` is readable, the time is up or the target ends. */
enum sprof_target_state sprof_capture_wait(struct sprof_capture *capture, int wake_fd,
                                           uint64_t timeout_ns);

/* Hands over the records up to `horizon_ns`, a time that has passed. */
bool sprof_capture_drain(struct sprof_capture *capture, uint64_t horizon_ns,
                         struct sprof_collector *collector, struct sprof_error *error);

/* How full the fullest ring is at this moment, from 0 to 1. It makes no system call. */
double sprof_capture_fullness(const struct sprof_capture *capture);

/* Brings the run's counts, losses and CPU time up to date. All are totals since the start, and
 * never fall. Unless `exact`, only a few hundred descriptors are read, in turn, so with more than
 * that the events' counts lag. */
void sprof_capture_refresh_tallies(struct sprof_capture *capture, bool exact);

/* Adds the final counts, losses and CPU time to the run, after the last drain. `charged` is the sum
 * of the accounts when sampling stopped. */
void sprof_capture_tally(struct sprof_capture *capture, struct sprof_cpu_use charged);

#endif
