#include "step/tracee.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "step/arch.h"
#include "step/task_state.h"
#include "support/clock.h"

enum {
    MAX_NAPS_FOR_TIMER = 50,
    PTRACE_EVENT_SHIFT = 16
};

/* The C library's wrapper would need the numbers cast to pointers. */
static long trace(int request, const struct sprof_tracee *tracee, uintptr_t address, uintptr_t data)
{
    return syscall(SYS_ptrace, request, tracee->tid, address, data);
}

static bool is_stopped(const struct sprof_tracee *tracee)
{
    return tracee->state == SPROF_TRACEE_HELD || tracee->state == SPROF_TRACEE_SIGNALLED;
}

static bool is_our_signal(const struct sprof_tracee *tracee, const siginfo_t *info)
{
    if (tracee->is_stepped)
        return info->si_signo == SIGTRAP && info->si_code == TRAP_TRACE;
    return info->si_signo == SIGSTOP && (info->si_code == POLL_IN || info->si_code == POLL_HUP);
}

static void await_stop(struct sprof_tracee *tracee, int flags)
{
    /* Any id, since an exec gives a thread that of its process. */
    int status;
    pid_t tid = waitpid(-1, &status, __WALL | __WNOTHREAD | flags);
    if (tid == 0)
        return;
    if (tid < 0 || !WIFSTOPPED(status)) {
        tracee->state = SPROF_TRACEE_GONE;
        return;
    }
    tracee->tid = tid;
    bool has_signal = status >> PTRACE_EVENT_SHIFT == 0;
    siginfo_t info;
    bool is_ours = has_signal && trace(PTRACE_GETSIGINFO, tracee, 0, (uintptr_t)&info) == 0 &&
                   is_our_signal(tracee, &info);
    tracee->state = is_ours ? SPROF_TRACEE_HELD : SPROF_TRACEE_SIGNALLED;
    tracee->owed_signal = has_signal && !is_ours ? WSTOPSIG(status) : 0;
    if (!tracee->is_stepped)
        sprof_step_undo_interruption(tid);
}

static void nap(struct sprof_tracee *tracee)
{
    sigset_t child;
    sigemptyset(&child);
    sigaddset(&child, SIGCHLD);
    sigtimedwait(&child, NULL, &(struct timespec){.tv_nsec = (long)SPROF_NS_PER_MS});
    await_stop(tracee, WNOHANG);
}

static void resume(struct sprof_tracee *tracee, int request)
{
    /* It fails only for a thread that was killed, which the next wait tells. */
    trace(request, tracee, 0, (uintptr_t)tracee->owed_signal);
    tracee->state = SPROF_TRACEE_RUNS;
    tracee->owed_signal = 0;
}

static bool has_our_signal_queued(const struct sprof_tracee *tracee)
{
    siginfo_t info;
    for (struct __ptrace_peeksiginfo_args place = {.nr = 1};
         trace(PTRACE_PEEKSIGINFO, tracee, (uintptr_t)&place, (uintptr_t)&info) == 1; place.off++)
        if (is_our_signal(tracee, &info))
            return true;
    return false;
}

static int open_clock(int32_t tid, uint64_t period_ns)
{
    struct perf_event_attr attr = {.size = sizeof(attr),
                                   .type = PERF_TYPE_SOFTWARE,
                                   .config = PERF_COUNT_SW_TASK_CLOCK,
                                   .sample_period = period_ns,
                                   .disabled = period_ns != 0,
                                   .exclude_kernel = 1,
                                   .exclude_hv = 1};
    return (int)syscall(SYS_perf_event_open, &attr, tid, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

int sprof_tracee_open_clock(const struct sprof_tracee *tracee)
{
    return open_clock(tracee->tid, 0);
}

/* Once only, and with the one signal that no thread can block. The tracer swallows it. */
static bool arm_timer(int timer_fd, int32_t tid)
{
    struct f_owner_ex owner = {F_OWNER_TID, tid};
    return fcntl(timer_fd, F_SETOWN_EX, &owner) == 0 && fcntl(timer_fd, F_SETSIG, SIGSTOP) == 0 &&
           fcntl(timer_fd, F_SETFL, O_ASYNC) == 0 &&
           ioctl(timer_fd, PERF_EVENT_IOC_REFRESH, 1) == 0;
}

static void await_timer(struct sprof_tracee *tracee)
{
    struct sprof_task_stat task = {.is_running = true};
    for (int naps = 0; naps < MAX_NAPS_FOR_TIMER && task.is_running; naps++) {
        nap(tracee);
        if (tracee->owed_signal != 0)
            resume(tracee, PTRACE_CONT);
        if (tracee->state != SPROF_TRACEE_RUNS || !sprof_procfs_stat(tracee->tid, true, &task))
            return;
    }
}

static bool may_have_stop_queued(const struct sprof_tracee *tracee)
{
    struct sprof_task_signals signals;
    struct sprof_task_stat task;
    return sprof_task_signals_read(tracee->tid, &signals) &&
           (signals.pending & sprof_signal_bit(SIGSTOP)) &&
           sprof_procfs_stat(tracee->tid, true, &task) && !task.has_ended;
}

/* The timer may have fired just before it was closed, and its signal must not outlive the tracer.
 * The kernel dequeues a signal and stops in one move, so looking in that order misses nothing. */
static void swallow_timer_signal(struct sprof_tracee *tracee)
{
    for (;;) {
        if (tracee->state == SPROF_TRACEE_SIGNALLED && has_our_signal_queued(tracee))
            resume(tracee, PTRACE_CONT);
        if (tracee->state != SPROF_TRACEE_RUNS)
            return;
        if (may_have_stop_queued(tracee)) {
            nap(tracee);
            continue;
        }
        await_stop(tracee, WNOHANG);
        if (tracee->state == SPROF_TRACEE_RUNS)
            return;
    }
}

/* Sending SIGSTOP discards a pending SIGCONT. A step's trap merges with a pending SIGTRAP, and
 * resets one that is ignored. */
static bool signals_allow_stepping(int32_t tid)
{
    struct sprof_task_signals signals;
    uint64_t trap = sprof_signal_bit(SIGTRAP);
    return sprof_task_signals_read(tid, &signals) && !(signals.ignored & trap) &&
           !((signals.pending | signals.pending_for_process) &
             (trap | sprof_signal_bit(SIGCONT))) &&
           !sprof_task_could_wake_siblings(tid);
}

static void set_blocked_signals(const struct sprof_tracee *tracee, uint64_t blocked)
{
    trace(PTRACE_SETSIGMASK, tracee, sizeof(blocked), (uintptr_t)&blocked);
}

/* A trap that finds SIGTRAP blocked unblocks it for good, and removes its handler. */
static bool unblock_traps(struct sprof_tracee *tracee)
{
    uint64_t *blocked = &tracee->blocked_signals;
    if (trace(PTRACE_GETSIGMASK, tracee, sizeof(*blocked), (uintptr_t)blocked) != 0)
        return false;
    set_blocked_signals(tracee, *blocked & ~sprof_signal_bit(SIGTRAP));
    tracee->is_stepped = true;
    return true;
}

bool sprof_tracee_catch(struct sprof_tracee *tracee, int32_t tid, uint64_t delay_ns)
{
    *tracee = (struct sprof_tracee){.tid = tid};
    if (!signals_allow_stepping(tid))
        return false;
    int timer_fd = open_clock(tid, delay_ns);
    bool armed =
        timer_fd >= 0 && trace(PTRACE_SEIZE, tracee, 0, 0) == 0 && arm_timer(timer_fd, tid);
    if (armed)
        await_timer(tracee);
    else
        tracee->error_number = errno;
    if (timer_fd >= 0)
        close(timer_fd);
    if (!armed)
        return false;
    swallow_timer_signal(tracee);
    return tracee->state == SPROF_TRACEE_HELD && tracee->tid == tid && sprof_step_can_start(tid) &&
           signals_allow_stepping(tid) && unblock_traps(tracee);
}

void sprof_tracee_step(struct sprof_tracee *tracee)
{
    resume(tracee, PTRACE_SINGLESTEP);
    await_stop(tracee, 0);
    /* Job control is reported ahead of the step's own trap, which would kill the thread later. */
    while (tracee->state == SPROF_TRACEE_SIGNALLED && has_our_signal_queued(tracee)) {
        resume(tracee, PTRACE_CONT);
        await_stop(tracee, 0);
        if (tracee->state == SPROF_TRACEE_HELD) {
            tracee->state = SPROF_TRACEE_SIGNALLED;
            return;
        }
    }
}

size_t sprof_tracee_read(const struct sprof_tracee *tracee, uint64_t runtime_addr, void *bytes,
                         size_t size)
{
    struct iovec local = {bytes, size};
    struct iovec remote = {(void *)runtime_addr, size}; /* NOLINT(performance-no-int-to-ptr) */
    ssize_t count = process_vm_readv(tracee->tid, &local, 1, &remote, 1, 0);
    return count < 0 ? 0 : (size_t)count;
}

void sprof_tracee_release(struct sprof_tracee *tracee)
{
    if (!is_stopped(tracee))
        return;
    if (tracee->is_stepped)
        set_blocked_signals(tracee, tracee->blocked_signals);
    resume(tracee, PTRACE_DETACH);
}
