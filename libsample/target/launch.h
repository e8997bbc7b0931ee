/* Starts a command in two steps, so that events can be opened on it before its exec. */
#ifndef SPROF_TARGET_LAUNCH_H
#define SPROF_TARGET_LAUNCH_H

#include <stdint.h>
#include <sys/resource.h>

#include "sprof/error.h"
#include "sprof/run.h"

/* Zeroed, it has no command. */
struct sprof_launch {
    int32_t pid;
    const char *program;
    int gate_fd; /* -1 once the command is released */
    int exit_fd; /* readable when it has ended; -1 before Linux 5.3 */
};

/* Forks a child that waits. If sprof dies before the release, the command never runs.
 * `tracer`, unless 0, is a process that may trace the command although it is no ancestor. */
bool sprof_launch_hold(struct sprof_launch *launch, char *const *command, bool stdout_to_stderr,
                       int32_t tracer, struct sprof_error *error);

/* Returns once the exec has succeeded or failed. */
bool sprof_launch_release(struct sprof_launch *launch, struct sprof_error *error);

/* Leaves the child to be waited for. */
bool sprof_launch_has_ended(const struct sprof_launch *launch);

/* Likewise. An exit or a signal, with its number in `code`; unknown while the command runs, and
 * once it has been waited for. */
enum sprof_ending_kind sprof_launch_ending(const struct sprof_launch *launch, int *code);

/* Likewise. What it used, with the children that it waited for. False while it runs. */
bool sprof_launch_usage(const struct sprof_launch *launch, struct rusage *usage);

void sprof_launch_close(struct sprof_launch *launch);

#endif
