/* Decides whether the events go on the target's threads or on CPUs, and opens them there. */
#ifndef SPROF_CAPTURE_SCOPE_H
#define SPROF_CAPTURE_SCOPE_H

#include "capture/capture.h"

/* True when the target is a cgroup or every process. */
static inline bool sprof_target_is_wide(const struct sprof_record_options *options)
{
    return options->all_processes || options->cgroup || options->cpus;
}

/* False when the options that say what to sample contradict each other. */
bool sprof_scope_check(const struct sprof_record_options *options, struct sprof_error *error);

/* For a capture that has its plan. These come before and after the opening of its rings. */
bool sprof_scope_choose(struct sprof_capture *capture, const struct sprof_record_options *options,
                        struct sprof_error *error);
bool sprof_scope_open(struct sprof_capture *capture, const struct sprof_record_options *options,
                      struct sprof_error *error);

#endif
