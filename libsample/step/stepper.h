/* Branch history for machines without an LBR, from single-stepping a command in short bursts. This
 * is sprof's side: it turns the tracer's bursts into samples of an event of their own, and keeps
 * the bursts out of all other events. */
#ifndef SPROF_STEP_STEPPER_H
#define SPROF_STEP_STEPPER_H

#include "source/source.h"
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

/* Yields the bursts. Stopping it returns once no thread is traced. */
struct sprof_source sprof_stepper_source(struct sprof_stepper *stepper);

/* Leaves out the other events' samples from inside a burst. */
struct sprof_filter sprof_stepper_filter(struct sprof_stepper *stepper);

/* Takes NULL too. */
void sprof_stepper_free(struct sprof_stepper *stepper);

#endif
