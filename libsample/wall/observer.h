/* Looks at threads through /proc, without signalling, stopping or waking them. Every call may wait
 * for the target. */
#ifndef SPROF_WALL_OBSERVER_H
#define SPROF_WALL_OBSERVER_H

#include "bpf/program.h"
#include "procfs/procfs.h"
#include "sprof/catalog.h"
#include "support/map.h"

enum sprof_sighting {
    SPROF_FOUND_GONE,
    SPROF_FOUND_AWAKE,     /* running, or wanting a CPU */
    SPROF_FOUND_WOKEN,     /* from the last wait, but it has had no CPU yet */
    SPROF_FOUND_SAME_WAIT, /* it has not run since the last look */
    SPROF_FOUND_NEW_WAIT,
};

struct sprof_seen_wait {
    enum sprof_thread_state state;
    uint64_t futex_addr;
    struct sprof_blocked_call call; /* zeroed without the right to ptrace the thread */
    bool is_missed;                 /* its stack was wanted, and could not be had */
    bool is_stopped;                /* as by SIGSTOP or a debugger */
    bool has_registers;
    uint64_t registers[SPROF_PIECE_REGISTERS];
    size_t stack_size;
    uint8_t stack[]; /* from the call's `sp` up */
};

/* Set the two ids, and zero the rest. */
struct sprof_watched {
    int32_t pid;
    int32_t tid;
    struct sprof_schedule_stat schedule; /* at the last look */

    bool is_open;
    bool is_in_known_wait;
    bool may_be_stopped; /* in that wait */
    bool is_forbidden;
    int schedule_fd; /* these two may be -1, for want of descriptors */
    int call_fd;
};

struct sprof_observer {
    bool copies_stacks;
    struct sprof_bpf *bpf;     /* NULL if it cannot read registers */
    struct sprof_map memories; /* by pid */
    size_t spare_descriptors;
    uint64_t next_listing_ns;
    bool met_forbidden;
};

void sprof_observer_init(struct sprof_observer *observer, bool copies_stacks);
void sprof_observer_clear(struct sprof_observer *observer);

/* A quick look does not tell a thread that has been woken from one that sleeps on. With a new wait,
 * `*wait` is the caller's to free, and is NULL if memory ran out. */
enum sprof_sighting sprof_observe(struct sprof_observer *observer, struct sprof_watched *thread,
                                  bool is_quick, struct sprof_seen_wait **wait);

void sprof_observer_forget_thread(struct sprof_observer *observer, struct sprof_watched *thread);

/* For a process that has ended, or begun another program. */
void sprof_observer_forget_memory(struct sprof_observer *observer, int32_t pid);

#endif
