/* Takes hold of a running thread with ptrace, and lets go of it unchanged.
 *
 * PTRACE_INTERRUPT would cut short a system call: epoll_wait fails with EINTR, a write to a pipe
 * comes back partial. So the thread is stopped by a timer that only fires in user mode.
 *
 * Use each tracee from a thread of its own, with all signals blocked, and end that thread
 * afterwards: only the end of its tracer frees a tracee that has gone to sleep, without waking it.
 */
#ifndef SPROF_STEP_TRACEE_H
#define SPROF_STEP_TRACEE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum sprof_tracee_state {
    SPROF_TRACEE_RUNS,
    SPROF_TRACEE_HELD,      /* stopped by the timer or by a step */
    SPROF_TRACEE_SIGNALLED, /* stopped by a signal of its own, or by job control */
    SPROF_TRACEE_GONE,
};

struct sprof_tracee {
    int32_t tid;
    enum sprof_tracee_state state;
    int owed_signal;
    bool is_stepped;
    uint64_t blocked_signals; /* its own mask, once it is stepped */
    int error_number;         /* why it could not be traced, or 0 */
};

/* True when the thread is held between two instructions and may be stepped. Release it whatever
 * the result. It stops after `delay_ns` more of CPU time. */
bool sprof_tracee_catch(struct sprof_tracee *tracee, int32_t tid, uint64_t delay_ns);

/* Runs one instruction of a held thread, unless a signal comes first. */
void sprof_tracee_step(struct sprof_tracee *tracee);

/* How many of the bytes could be read. */
size_t sprof_tracee_read(const struct sprof_tracee *tracee, uint64_t runtime_addr, void *bytes,
                         size_t size);

/* A counter of the thread's CPU time from now on, or -1. */
int sprof_tracee_open_clock(const struct sprof_tracee *tracee);

void sprof_tracee_release(struct sprof_tracee *tracee);

#endif
