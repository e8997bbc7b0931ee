/* Branch history for machines without an LBR, from single-stepping a command in short bursts. This
 * is sprof's side: it turns the tracer's bursts into samples of an event of their own, and keeps
 * the bursts out of all other events.
 *
 *     new, start, (receive, take..., advance)..., stop, one more such round, settle, free */
#ifndef SPROF_STEP_STEPPER_H
#define SPROF_STEP_STEPPER_H

#include "collect/collector.h"
#include "sprof/recorder.h"

struct sprof_stepper;

/* False when the options ask for stepping that cannot be done. */
bool sprof_stepper_check(const struct sprof_record_options *options, struct sprof_error *error);

/* Forks the tracer, so call it before starting threads, and before opening what a child should not
 * hold. */
struct sprof_stepper *sprof_stepper_new(const struct sprof_record_options *options,
                                        struct sprof_error *error);

/* The tracer, which the command must allow to trace it. */
int32_t sprof_stepper_pid(const struct sprof_stepper *stepper);

/* Adds the event to `run`, after all others, and begins to step `pid` and its descendants. */
bool sprof_stepper_start(struct sprof_stepper *stepper, int32_t pid, struct sprof_run *run,
                         struct sprof_error *error);

/* Readable when there is something to receive; -1 once the tracer has ended. */
int sprof_stepper_fd(const struct sprof_stepper *stepper);

/* Call it after choosing the time up to which the rings are drained. Never waits. */
bool sprof_stepper_receive(struct sprof_stepper *stepper, struct sprof_error *error);

/* Hands the collector the bursts that ended by `time_ns`. */
bool sprof_stepper_advance(struct sprof_stepper *stepper, uint64_t time_ns,
                           struct sprof_collector *collector, struct sprof_error *error);

/* Stands in for sprof_collector_take: earlier bursts go first, and a sample from inside one is
 * left out. */
bool sprof_stepper_take(struct sprof_stepper *stepper, struct sprof_record *record, uint32_t event,
                        struct sprof_collector *collector, struct sprof_error *error);

/* Returns once no thread is traced. What the tracer said last can still be received. */
void sprof_stepper_stop(struct sprof_stepper *stepper);

/* Takes the bursts out of the run's final counts and CPU time, and notes what went wrong. */
void sprof_stepper_settle(struct sprof_stepper *stepper);

/* Takes NULL too. */
void sprof_stepper_free(struct sprof_stepper *stepper);

#endif
