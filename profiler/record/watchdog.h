/* Stop signals wait until the recording is complete, which is never if its output or standard error
 * is stuck. The watchdog then passes the signal on to the command, and exits with status 1. */
#ifndef SPROF_PROFILER_RECORD_WATCHDOG_H
#define SPROF_PROFILER_RECORD_WATCHDOG_H

#include <stdbool.h>
#include <sys/types.h>

/* Call it once, after catch_stop_signals. `command` is 0 when there is none. False sets errno. */
bool watchdog_start(pid_t command);

/* Call it before any wait that is meant to outlast a stop signal. */
void watchdog_dismiss(void);

#endif
