/* Live records: opens the events on a target, and takes what they write, with the records of any
 * other source, through the filters to a collector.
 *
 *     open, add sources and filters, start, (wait, drain)..., finish, free */
#ifndef SPROF_CAPTURE_CAPTURE_H
#define SPROF_CAPTURE_CAPTURE_H

#include "collect/collector.h"
#include "source/source.h"
#include "sprof/recorder.h"
#include "target/target.h"

enum sprof_target_state {
    SPROF_TARGET_RUNS,
    SPROF_TARGET_LEFT_CHILDREN, /* the command has ended, but not all that it started */
    SPROF_TARGET_ENDED,
};

struct sprof_capture;

/* Opens events on the target in `options`, and adds them and the start time to `run`. `launch`
 * holds the options' command, if any. All three must outlive the capture. */
struct sprof_capture *sprof_capture_open(const struct sprof_record_options *options,
                                         const struct sprof_launch *launch, struct sprof_run *run,
                                         struct sprof_error *error);

/* Takes NULL too. */
void sprof_capture_free(struct sprof_capture *capture);

const struct sprof_target *sprof_capture_target(const struct sprof_capture *capture);

/* False when the BPF program copies them, which needs no help with untouched pages. */
bool sprof_capture_kernel_copies_stacks(const struct sprof_capture *capture);

/* Both are false when memory runs out. The filter comes after the capture's own. */
bool sprof_capture_add_source(struct sprof_capture *capture, struct sprof_source source);
bool sprof_capture_add_filter(struct sprof_capture *capture, struct sprof_filter filter);

/* Tells the collector of the processes that already run. It gets all records from then on. */
bool sprof_capture_start(struct sprof_capture *capture, struct sprof_collector *collector,
                         struct sprof_error *error);

/* Sleeps until a source wants draining, `wake_fd` is readable, the time is up or the target ends.
 */
enum sprof_target_state sprof_capture_wait(struct sprof_capture *capture, int wake_fd,
                                           uint64_t timeout_ns);

/* Hands over the records up to `horizon_ns`, a time that has passed, and adapts the sampling to
 * what they show. */
bool sprof_capture_drain(struct sprof_capture *capture, uint64_t horizon_ns,
                         struct sprof_error *error);

/* How full the fullest ring is at this moment, from 0 to 1. It makes no system call. */
double sprof_capture_fullness(const struct sprof_capture *capture);

/* When the target last mapped code, or 0. */
uint64_t sprof_capture_last_mapping_ns(const struct sprof_capture *capture);

/* Brings the run's counts, losses and CPU time up to date. Unless `exact`, only a few hundred
 * descriptors are read, in turn, so with more than that the events' counts lag. */
void sprof_capture_refresh_tallies(struct sprof_capture *capture, bool exact);

/* Stops sampling, hands over the last records, and gives the run its end and final tallies. */
bool sprof_capture_finish(struct sprof_capture *capture, struct sprof_error *error);

#endif
