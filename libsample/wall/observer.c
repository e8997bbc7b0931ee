#include "wall/observer.h"

#include <errno.h>
#include <sched.h>
#include <string.h>
#include <unistd.h>

#include "host/stack_pages.h"
#include "support/clock.h"
#include "support/file.h"
#include "wall/wait_state.h"

#define LISTING_LIFE_NS (2 * SPROF_NS_PER_S)
/* Listing a process's mappings holds up its changes to them, so it gets one part in this many of
 * the time, of which it may use some seconds' worth at once. */
#define LISTING_SPACING 200
#define LISTING_CREDIT_NS (4 * SPROF_NS_PER_S)
#define LONGEST_RETRYING_NS (SPROF_NS_PER_MS / 2)

enum {
    TEXT_SIZE = 256,
    PART_OF_DESCRIPTORS = 3,
    MOST_MEMORIES = 256
};

struct memory {
    struct sprof_stack_pages pages;
    uint64_t listed_ns;
};

void sprof_observer_init(struct sprof_observer *observer, bool copies_stacks)
{
    struct sprof_error unused;
    *observer = (struct sprof_observer){
        .copies_stacks = copies_stacks,
        .bpf = copies_stacks
                   ? sprof_bpf_load((struct sprof_bpf_options){.reads_sleepers = true}, &unused)
                   : NULL,
        .memories = SPROF_MAP_OF(struct memory),
        .spare_descriptors = sprof_raise_descriptor_limit() / PART_OF_DESCRIPTORS};
}

static void forget_memory(struct sprof_observer *observer, struct memory *memory)
{
    sprof_stack_pages_close(&memory->pages);
    sprof_map_remove(&observer->memories, memory);
}

void sprof_observer_forget_memory(struct sprof_observer *observer, int32_t pid)
{
    struct memory *memory = sprof_map_find(&observer->memories, &pid, sizeof(pid));
    if (memory)
        forget_memory(observer, memory);
}

void sprof_observer_clear(struct sprof_observer *observer)
{
    while (sprof_map_count(&observer->memories) > 0)
        forget_memory(observer, sprof_map_at(&observer->memories, 0));
    sprof_map_clear(&observer->memories);
    sprof_bpf_free(observer->bpf);
}

static void release_file(struct sprof_observer *observer, int *fd)
{
    if (*fd < 0)
        return;
    close(*fd);
    *fd = -1;
    observer->spare_descriptors++;
}

void sprof_observer_forget_thread(struct sprof_observer *observer, struct sprof_watched *thread)
{
    if (!thread->is_open)
        return;
    release_file(observer, &thread->schedule_fd);
    release_file(observer, &thread->call_fd);
}

/* Keeps the file open if it can: that takes a third of the time. False with errno set. */
static bool read_text(struct sprof_observer *observer, const struct sprof_watched *thread,
                      const char *name, int *fd, char text[TEXT_SIZE])
{
    if (*fd < 0) {
        *fd = sprof_procfs_open_thread(thread->pid, thread->tid, name);
        if (*fd < 0)
            return false;
        observer->spare_descriptors--;
    }
    ssize_t size = pread(*fd, text, TEXT_SIZE - 1, 0);
    int cause = size == 0 ? ESRCH : errno;
    if (size <= 0 || observer->spare_descriptors == 0)
        release_file(observer, fd);
    text[SPROF_MAX(size, 0)] = '\0';
    errno = cause;
    return size > 0;
}

static bool read_schedule(struct sprof_observer *observer, struct sprof_watched *thread,
                          struct sprof_schedule_stat *schedule)
{
    char text[TEXT_SIZE];
    if (!read_text(observer, thread, "schedstat", &thread->schedule_fd, text))
        return false;
    *schedule = sprof_parse_schedule_stat(text);
    return true;
}

/* By its letter and the kernel's function alone. NONE when it has gone. */
static enum sprof_thread_state state_by_kernel(int32_t tid)
{
    struct sprof_task_stat task;
    if (!sprof_procfs_stat(tid, true, &task) || task.has_ended)
        return SPROF_STATE_NONE;
    if (task.letter == 'R')
        return SPROF_STATE_RUNNING;
    char *function = sprof_procfs_read(tid, "wchan");
    enum sprof_thread_state state = sprof_state_of_channel(task.letter, function);
    free(function);
    return state;
}

/* False when it is awake or out of reach. */
static bool read_call(struct sprof_observer *observer, struct sprof_watched *thread,
                      struct sprof_blocked_call *call)
{
    char text[TEXT_SIZE];
    if (read_text(observer, thread, "syscall", &thread->call_fd, text))
        return sprof_parse_blocked_call(text, call);
    thread->is_forbidden = errno == EPERM || errno == EACCES;
    return false;
}

/* The process's memory, listed recently enough to hold `sp`; or NULL. */
static const struct sprof_stack_pages *memory_with(struct sprof_observer *observer,
                                                   const struct sprof_watched *thread, uint64_t sp)
{
    if (sprof_map_count(&observer->memories) > MOST_MEMORIES)
        forget_memory(observer, sprof_map_at(&observer->memories, 0));
    bool is_new;
    struct memory *memory =
        sprof_map_put(&observer->memories, &thread->pid, sizeof(thread->pid), &is_new);
    if (!memory)
        return NULL;
    uint64_t now_ns = sprof_clock_ns(CLOCK_MONOTONIC);
    bool is_current = !is_new && now_ns < memory->listed_ns + LISTING_LIFE_NS &&
                      sprof_stack_extent(&memory->pages, sp) > 0;
    if (is_current || (!is_new && now_ns + LISTING_CREDIT_NS < observer->next_listing_ns))
        return &memory->pages;
    uint64_t began_ns = sprof_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    if (!is_new)
        sprof_stack_pages_close(&memory->pages);
    sprof_stack_pages_open(&memory->pages, thread->tid);
    memory->listed_ns = now_ns;
    if (!is_new)
        observer->next_listing_ns =
            SPROF_MAX(observer->next_listing_ns, now_ns) +
            (sprof_clock_ns(CLOCK_THREAD_CPUTIME_ID) - began_ns) * LISTING_SPACING;
    return &memory->pages;
}

/* Brings `thread->schedule` up to date. */
static bool sleeps_on(struct sprof_observer *observer, struct sprof_watched *thread)
{
    uint64_t slices = thread->schedule.slices;
    return read_schedule(observer, thread, &thread->schedule) && thread->schedule.slices == slices;
}

/* False when the thread has run meanwhile. */
static bool copy_stack(struct sprof_observer *observer, struct sprof_watched *thread, int mem_fd,
                       size_t size, struct sprof_seen_wait *wait)
{
    ssize_t copied = pread(mem_fd, wait->stack, size, (off_t)wait->call.sp);
    if (!sleeps_on(observer, thread))
        return false;
    wait->stack_size = (size_t)SPROF_MAX(copied, 0);
    return true;
}

/* This takes longer than the copy, so a short wait may have to do without. */
static void add_registers(struct sprof_observer *observer, struct sprof_watched *thread,
                          struct sprof_seen_wait *wait)
{
    struct sprof_schedule_stat of_wait = thread->schedule;
    wait->has_registers = sprof_bpf_read_registers(observer->bpf, thread->tid, wait->registers) &&
                          sleeps_on(observer, thread);
    thread->schedule = of_wait;
}

/* A short wait may be over before its stack is copied. To drop it would favour long ones, so the
 * next wait at that place gives the stack, if it comes soon. */
static bool copy_stack_or_next(struct sprof_observer *observer, struct sprof_watched *thread,
                               int mem_fd, size_t size, struct sprof_seen_wait *wait)
{
    if (copy_stack(observer, thread, mem_fd, size, wait))
        return true;
    uint64_t deadline_ns = sprof_clock_ns(CLOCK_MONOTONIC) + LONGEST_RETRYING_NS;
    do {
        struct sprof_blocked_call call;
        if (!read_schedule(observer, thread, &thread->schedule))
            break;
        if (!read_call(observer, thread, &call)) {
            sched_yield();
            continue;
        }
        if (call.sp != wait->call.sp || call.pc != wait->call.pc)
            break;
        wait->call = call;
        if (copy_stack(observer, thread, mem_fd, size, wait))
            return true;
    } while (sprof_clock_ns(CLOCK_MONOTONIC) < deadline_ns);
    return false;
}

static bool is_stopped_now(int32_t tid)
{
    struct sprof_task_stat task;
    return sprof_procfs_stat(tid, true, &task) && (task.letter == 'T' || task.letter == 't');
}

static enum sprof_sighting take_wait(struct sprof_observer *observer, struct sprof_watched *thread,
                                     const struct sprof_blocked_call *call, bool is_stopped,
                                     struct sprof_seen_wait **taken)
{
    /* So it is with the kernel's own threads, and with those that are exiting. */
    if (call->sp == 0)
        return SPROF_FOUND_GONE;
    const struct sprof_stack_pages *pages = memory_with(observer, thread, call->sp);
    size_t size = pages && observer->copies_stacks ? sprof_stack_extent(pages, call->sp) : 0;
    struct sprof_seen_wait *wait = *taken = malloc(sizeof(*wait) + size);
    if (!wait)
        return SPROF_FOUND_NEW_WAIT;
    *wait = (struct sprof_seen_wait){.call = *call, .is_stopped = is_stopped};
    int mem_fd = pages ? pages->mem_fd : -1;
    thread->is_in_known_wait =
        !observer->copies_stacks ||
        (size > 0 && copy_stack_or_next(observer, thread, mem_fd, size, wait));
    if (observer->bpf && wait->stack_size > 0)
        add_registers(observer, thread, wait);
    wait->is_missed = !thread->is_in_known_wait;
    /* A 32-bit program numbers its calls differently. */
    if (!is_stopped && (call->sp > UINT32_MAX || call->pc > UINT32_MAX))
        wait->state = sprof_state_of_call(thread->tid, mem_fd, call, &wait->futex_addr);
    if (wait->state == SPROF_STATE_NONE)
        wait->state = state_by_kernel(thread->tid);
    if (wait->state == SPROF_STATE_NONE || wait->state == SPROF_STATE_RUNNING)
        wait->state = SPROF_STATE_OTHER;
    return SPROF_FOUND_NEW_WAIT;
}

static enum sprof_sighting observe_forbidden(struct sprof_observer *observer,
                                             struct sprof_watched *thread, bool has_not_run,
                                             struct sprof_seen_wait **wait)
{
    enum sprof_thread_state state = state_by_kernel(thread->tid);
    if (state == SPROF_STATE_NONE)
        return SPROF_FOUND_GONE;
    observer->met_forbidden = true;
    if (state == SPROF_STATE_RUNNING)
        return has_not_run ? SPROF_FOUND_WOKEN : SPROF_FOUND_AWAKE;
    if (has_not_run)
        return SPROF_FOUND_SAME_WAIT;
    thread->is_in_known_wait = true;
    *wait = calloc(1, sizeof(**wait));
    if (*wait)
        (*wait)->state = state;
    return SPROF_FOUND_NEW_WAIT;
}

enum sprof_sighting sprof_observe(struct sprof_observer *observer, struct sprof_watched *thread,
                                  bool is_quick, struct sprof_seen_wait **wait)
{
    bool is_first = !thread->is_open;
    if (is_first)
        thread->schedule_fd = thread->call_fd = -1;
    thread->is_open = true;
    *wait = NULL;
    uint64_t slices = thread->schedule.slices;
    if (!read_schedule(observer, thread, &thread->schedule))
        return SPROF_FOUND_GONE;
    bool has_not_run = thread->is_in_known_wait && thread->schedule.slices == slices;
    if (has_not_run && is_quick && !thread->may_be_stopped) {
        release_file(observer, &thread->call_fd);
        return SPROF_FOUND_SAME_WAIT;
    }
    thread->is_in_known_wait = has_not_run;
    struct sprof_blocked_call call;
    if (!thread->is_forbidden && read_call(observer, thread, &call)) {
        /* A stopped thread still shows its last call. To ask is dear, so brief waits go without. */
        bool asks = is_first || (has_not_run && thread->may_be_stopped);
        bool is_stopped = asks && is_stopped_now(thread->tid);
        thread->may_be_stopped = !asks && !has_not_run;
        return has_not_run && !is_stopped ? SPROF_FOUND_SAME_WAIT
                                          : take_wait(observer, thread, &call, is_stopped, wait);
    }
    if (thread->is_forbidden)
        return observe_forbidden(observer, thread, has_not_run, wait);
    return has_not_run ? SPROF_FOUND_WOKEN : SPROF_FOUND_AWAKE;
}
