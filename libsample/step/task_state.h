/* What the tracer reads about a thread in /proc. The calls fail when it has gone. */
#ifndef SPROF_STEP_TASK_STATE_H
#define SPROF_STEP_TASK_STATE_H

#include <stdbool.h>
#include <stdint.h>

#include "procfs/procfs.h"

/* Sets of signals, as the kernel keeps them. */
struct sprof_task_signals {
    uint64_t pending; /* for this thread */
    uint64_t pending_for_process;
    uint64_t ignored;
    uint64_t caught;
};

static inline uint64_t sprof_signal_bit(int signal_number)
{
    return UINT64_C(1) << (signal_number - 1);
}

bool sprof_task_signals_read(int32_t tid, struct sprof_task_signals *signals);

/* The kernel drops an unwanted SIGCHLD only if the parent thread is not traced. Otherwise it may
 * wake another thread to take it, whose system call then fails with EINTR. */
bool sprof_task_could_wake_siblings(int32_t tid);

/* The CPU time that the scheduler has charged to a stopped thread. 0 where the kernel keeps none.
 */
uint64_t sprof_task_charged_ns(int32_t tid);

#endif
