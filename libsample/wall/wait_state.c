#include "wall/wait_state.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "support/vec.h"

enum {
    PATH_SIZE = 64,
    MOST_POLLED = 8,
    /* What glibc, Rust and Go store in a lock that has waiters. */
    CONTENDED = 2,
    CONTENDED_FOR_WRITING = 3
};

/* The flag keeps a file's server, which may be the target, from being asked. */
static enum sprof_thread_state state_of_descriptor(int32_t tid, int fd)
{
    char path[PATH_SIZE];
    snprintf(path, sizeof(path), "/proc/%d/fd/%d", tid, fd);
    struct statx status;
    if (statx(AT_FDCWD, path, AT_STATX_DONT_SYNC, STATX_TYPE | STATX_BLOCKS, &status) != 0)
        return SPROF_STATE_OTHER;
    if (S_ISSOCK(status.stx_mode))
        return SPROF_STATE_NETWORK;
    /* An eventfd and its like may pass for regular files, but take no room. */
    bool is_stored =
        (S_ISREG(status.stx_mode) && status.stx_blocks > 0) || S_ISBLK(status.stx_mode);
    return is_stored ? SPROF_STATE_DISK : SPROF_STATE_NONE;
}

/* Whoever watches many descriptors is taken to watch sockets. */
static enum sprof_thread_state state_of_watching(int32_t tid, const int *fds, size_t count)
{
    if (count == 0)
        return SPROF_STATE_SLEEP;
    for (size_t i = 0; i < count; i++)
        if (count > MOST_POLLED || state_of_descriptor(tid, fds[i]) == SPROF_STATE_NETWORK)
            return SPROF_STATE_NETWORK;
    return SPROF_STATE_OTHER;
}

static enum sprof_thread_state state_of_poll(int32_t tid, int mem_fd, const uint64_t *arguments)
{
    struct pollfd watches[MOST_POLLED + 1];
    size_t count = SPROF_MIN((uint32_t)arguments[1], SPROF_COUNT_OF(watches));
    size_t size = count * sizeof(*watches);
    if (count > 0 && pread(mem_fd, watches, size, (off_t)arguments[0]) != (ssize_t)size)
        return SPROF_STATE_OTHER;
    int fds[SPROF_COUNT_OF(watches)];
    for (size_t i = 0; i < count; i++)
        fds[i] = watches[i].fd;
    return state_of_watching(tid, fds, count);
}

static enum sprof_thread_state state_of_select(int32_t tid, int mem_fd, const uint64_t *arguments)
{
    size_t limit = SPROF_MIN((uint32_t)arguments[0], FD_SETSIZE);
    int fds[MOST_POLLED + 1];
    size_t count = 0;
    for (const uint64_t *address = &arguments[1]; address <= &arguments[2]; address++) {
        fd_set set = {0};
        if (*address != 0 && pread(mem_fd, &set, (limit + 7) / 8, (off_t)*address) < 0)
            return SPROF_STATE_OTHER;
        for (size_t fd = 0; fd < limit && count < SPROF_COUNT_OF(fds); fd++)
            if (FD_ISSET(fd, &set))
                fds[count++] = (int)fd;
    }
    return state_of_watching(tid, fds, count);
}

static bool is_sibling(int32_t tid, uint32_t other)
{
    char path[PATH_SIZE];
    snprintf(path, sizeof(path), "/proc/%d/task/%u", tid, other);
    return access(path, F_OK) == 0;
}

/* Conditions and semaphores are futexes too. Only the value that is waited on tells them apart. */
static enum sprof_thread_state state_of_futex(int32_t tid, const uint64_t *arguments)
{
    int command = (int)arguments[1] & FUTEX_CMD_MASK;
    uint32_t value = (uint32_t)arguments[2];
    if (command == FUTEX_WAIT_REQUEUE_PI)
        return SPROF_STATE_OTHER;
    if (command != FUTEX_WAIT && command != FUTEX_WAIT_BITSET)
        return SPROF_STATE_LOCK;
    /* A lock with that flag has an owner too. A std::future has the flag alone. */
    if (value == CONTENDED || value == CONTENDED_FOR_WRITING ||
        (value > FUTEX_WAITERS && value != UINT32_MAX))
        return SPROF_STATE_LOCK;
    bool may_join = value > CONTENDED_FOR_WRITING && !(arguments[1] & FUTEX_PRIVATE_FLAG);
    return may_join && is_sibling(tid, value) ? SPROF_STATE_CHILD : SPROF_STATE_OTHER;
}

/* Calls whose state depends on their arguments. */
enum {
    BY_FUTEX = SPROF_STATE_COUNT,
    BY_DESCRIPTOR,
    BY_POLL,
    BY_SELECT
};

static const uint8_t states_of_calls[] = {
    [SYS_futex] = BY_FUTEX,
    [SYS_fcntl] = SPROF_STATE_LOCK,
    [SYS_flock] = SPROF_STATE_LOCK,
    [SYS_semop] = SPROF_STATE_LOCK,
    [SYS_semtimedop] = SPROF_STATE_LOCK,
    /* These wait for the lock on the process's mappings, which would pass for a disk. */
    [SYS_brk] = SPROF_STATE_LOCK,
    [SYS_madvise] = SPROF_STATE_LOCK,
    [SYS_mmap] = SPROF_STATE_LOCK,
    [SYS_mprotect] = SPROF_STATE_LOCK,
    [SYS_mremap] = SPROF_STATE_LOCK,
    [SYS_munmap] = SPROF_STATE_LOCK,
    [SYS_read] = BY_DESCRIPTOR,
    [SYS_readv] = BY_DESCRIPTOR,
    [SYS_pread64] = BY_DESCRIPTOR,
    [SYS_preadv] = BY_DESCRIPTOR,
    [SYS_preadv2] = BY_DESCRIPTOR,
    [SYS_write] = BY_DESCRIPTOR,
    [SYS_writev] = BY_DESCRIPTOR,
    [SYS_pwrite64] = BY_DESCRIPTOR,
    [SYS_pwritev] = BY_DESCRIPTOR,
    [SYS_pwritev2] = BY_DESCRIPTOR,
    [SYS_fsync] = SPROF_STATE_DISK,
    [SYS_fdatasync] = SPROF_STATE_DISK,
    [SYS_sync] = SPROF_STATE_DISK,
    [SYS_syncfs] = SPROF_STATE_DISK,
    [SYS_sync_file_range] = SPROF_STATE_DISK,
    [SYS_msync] = SPROF_STATE_DISK,
    [SYS_io_getevents] = SPROF_STATE_DISK,
    [SYS_accept] = SPROF_STATE_NETWORK,
    [SYS_accept4] = SPROF_STATE_NETWORK,
    [SYS_connect] = SPROF_STATE_NETWORK,
    [SYS_recvfrom] = SPROF_STATE_NETWORK,
    [SYS_recvmsg] = SPROF_STATE_NETWORK,
    [SYS_recvmmsg] = SPROF_STATE_NETWORK,
    [SYS_sendto] = SPROF_STATE_NETWORK,
    [SYS_sendmsg] = SPROF_STATE_NETWORK,
    [SYS_sendmmsg] = SPROF_STATE_NETWORK,
    /* To list what an epoll watches would hold up its owner. */
    [SYS_epoll_pwait] = SPROF_STATE_NETWORK,
#ifdef SYS_epoll_pwait2
    [SYS_epoll_pwait2] = SPROF_STATE_NETWORK,
#endif
    [SYS_ppoll] = BY_POLL,
    [SYS_pselect6] = BY_SELECT,
    [SYS_nanosleep] = SPROF_STATE_SLEEP,
    [SYS_clock_nanosleep] = SPROF_STATE_SLEEP,
    [SYS_wait4] = SPROF_STATE_CHILD,
    [SYS_waitid] = SPROF_STATE_CHILD,
#ifdef SYS_poll /* arm64 has only their successors */
    [SYS_epoll_wait] = SPROF_STATE_NETWORK,
    [SYS_poll] = BY_POLL,
    [SYS_select] = BY_SELECT,
    [SYS_pause] = SPROF_STATE_SLEEP,
#endif
};

/* After a stop, a wait with a timeout goes on under another number, with its own arguments. */
static int64_t restarted_call(int32_t tid)
{
    char *function = sprof_procfs_read(tid, "wchan");
    enum sprof_thread_state state = sprof_state_of_channel('S', function);
    free(function);
#ifdef SYS_poll
    if (state == SPROF_STATE_NETWORK)
        return SYS_poll;
#endif
    return state == SPROF_STATE_LOCK ? SYS_futex : SYS_restart_syscall;
}

enum sprof_thread_state sprof_state_of_call(int32_t tid, int mem_fd,
                                            const struct sprof_blocked_call *call,
                                            uint64_t *address)
{
    int64_t number = call->number == SYS_restart_syscall ? restarted_call(tid) : call->number;
    *address = number == SYS_futex ? call->arguments[0] : 0;
    if ((uint64_t)number >= SPROF_COUNT_OF(states_of_calls))
        return SPROF_STATE_NONE;
    switch (states_of_calls[number]) {
    case BY_FUTEX:
        return state_of_futex(tid, call->arguments);
    case BY_DESCRIPTOR:
        return state_of_descriptor(tid, (int)call->arguments[0]);
    case BY_POLL:
        return state_of_poll(tid, mem_fd, call->arguments);
    case BY_SELECT:
        return state_of_select(tid, mem_fd, call->arguments);
    default:
        return (enum sprof_thread_state)states_of_calls[number];
    }
}

enum sprof_thread_state sprof_state_of_channel(char letter, const char *function)
{
    static const struct {
        const char *word;
        enum sprof_thread_state state;
    } words[] = {
        {"futex", SPROF_STATE_LOCK},         {"lock_inode_wait", SPROF_STATE_LOCK},
        {"nanosleep", SPROF_STATE_SLEEP},    {"do_wait", SPROF_STATE_CHILD},
        {"kernel_clone", SPROF_STATE_CHILD}, {"vfork", SPROF_STATE_CHILD},
        {"poll", SPROF_STATE_NETWORK},       {"epoll", SPROF_STATE_NETWORK},
        {"select", SPROF_STATE_NETWORK},     {"accept", SPROF_STATE_NETWORK},
        {"sk_", SPROF_STATE_NETWORK},        {"skb_", SPROF_STATE_NETWORK},
        {"sock_", SPROF_STATE_NETWORK},      {"unix_stream", SPROF_STATE_NETWORK},
    };
    /* Only do_wait itself is for children: do_wait_intr_irq is for an eventfd or a timerfd. */
    if (function && strstr(function, "do_wait_"))
        function = NULL;
    for (size_t i = 0; function && i < SPROF_COUNT_OF(words); i++) {
        const char *found = strstr(function, words[i].word);
        if (found && (found == function || found[-1] == '_'))
            return words[i].state;
    }
    return letter == 'D' ? SPROF_STATE_DISK : SPROF_STATE_OTHER;
}
