/* How sprof record takes signals. They arrive through a descriptor, so none can cut a write. */
#ifndef SPROF_PROFILER_RECORD_SIGNALS_H
#define SPROF_PROFILER_RECORD_SIGNALS_H

#include <stdbool.h>
#include <sys/types.h>

/* Call it after the command is forked, which must inherit none of this. Returns a descriptor that
 * is readable when sprof is asked to stop, or -1 with errno set. */
int catch_stop_signals(void);

/* Another such descriptor. */
int open_stop_signals(void);

bool stop_is_requested(int signal_fd);

/* Waits for one signal, and sends it to the command unless that has had it too. */
void pass_on_signal(pid_t pid, int signal_fd);

/* Waits for the command, and returns its status as a shell would. Stop signals that were sent to
 * sprof, before or meanwhile, are passed on. */
int await_command(pid_t pid, int signal_fd);

#endif
