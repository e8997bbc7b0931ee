#include "collect/waits.h"

#include <string.h>

#include "collect/data.h"
#include "support/elf_file.h"

enum {
    /* Further out, a function is more likely to hold a lock than to want one. */
    TELLING_FRAMES = 8,
    MOST_IMAGES = 256
};

/* A futex or an epoll does not say whether the thread wants a lock or has nothing to do. */
static const struct {
    const char *start;
    const char *part; /* NULL when the start is the whole name */
    enum sprof_thread_state state;
} telling_names[] = {
    {"pthread_mutex_", "lock", SPROF_STATE_LOCK},
    {"pthread_rwlock_", "lock", SPROF_STATE_LOCK},
    {"pthread_cond_", "wait", SPROF_STATE_OTHER},
    {"pthread_barrier_wait", "", SPROF_STATE_OTHER},
    {"pthread_", "join", SPROF_STATE_CHILD},
    {"__cxa_guard_acquire", NULL, SPROF_STATE_LOCK},
    /* For files of other tools, which do not say which system call it was. */
    {"clock_nanosleep", NULL, SPROF_STATE_SLEEP},
    {"nanosleep", NULL, SPROF_STATE_SLEEP},
    {"fsync", NULL, SPROF_STATE_DISK},
    {"fdatasync", NULL, SPROF_STATE_DISK},
    {"accept", NULL, SPROF_STATE_NETWORK},
    {"accept4", NULL, SPROF_STATE_NETWORK},
    {"epoll_wait", NULL, SPROF_STATE_NETWORK},
    {"epoll_pwait", NULL, SPROF_STATE_NETWORK},
    {"recv", NULL, SPROF_STATE_NETWORK},
    {"recvfrom", NULL, SPROF_STATE_NETWORK},
    {"recvmsg", NULL, SPROF_STATE_NETWORK},
    {"wait4", NULL, SPROF_STATE_CHILD},
    /* Rust, its parking_lot, and Abseil */
    {"_", "Mutex14lock_contended", SPROF_STATE_LOCK},
    {"_", "RwLock14read_contended", SPROF_STATE_LOCK},
    {"_", "RwLock15write_contended", SPROF_STATE_LOCK},
    {"_", "RawMutex9lock_slow", SPROF_STATE_LOCK},
    {"_ZN4absl", "5Mutex8LockSlow", SPROF_STATE_LOCK},
    {"_", "7Condvar", SPROF_STATE_OTHER},
    /* HotSpot, CPython and PostgreSQL */
    {"_ZN13ObjectMonitor5enter", "", SPROF_STATE_LOCK},
    {"JVM_Sleep", "", SPROF_STATE_SLEEP},
    {"take_gil", NULL, SPROF_STATE_LOCK},
    {"_PyRuntime", NULL,
     SPROF_STATE_LOCK}, /* a variable with the GIL, which even stripping leaves */
    {"LWLockAcquire", "", SPROF_STATE_LOCK},
    {"LWLockWaitForVar", NULL, SPROF_STATE_LOCK},
    {"ProcSleep", NULL, SPROF_STATE_LOCK},
    {"WaitLatch", NULL, SPROF_STATE_OTHER},
};

struct telling_symbol {
    uint64_t start;
    uint64_t end;
    enum sprof_thread_state state;
};

struct image_names {
    struct sprof_image *image; /* retained, so that no other takes its address */
    SPROF_VEC(struct telling_symbol) symbols;
};

void sprof_wait_names_clear(struct sprof_wait_names *names)
{
    for (size_t i = 0; i < sprof_map_count(&names->by_image); i++) {
        struct image_names *entry = sprof_map_at(&names->by_image, i);
        sprof_image_release(entry->image);
        sprof_vec_free(&entry->symbols);
    }
    sprof_map_clear(&names->by_image);
}

static enum sprof_thread_state state_by_name(const char *name)
{
    for (size_t i = 0; i < SPROF_COUNT_OF(telling_names); i++) {
        const char *start = telling_names[i].start;
        const char *part = telling_names[i].part;
        if (*name != *start || strncmp(name, start, strlen(start)) != 0)
            continue;
        if (part ? strstr(name, part) != NULL : name[strlen(start)] == '\0')
            return telling_names[i].state;
    }
    return SPROF_STATE_NONE;
}

static bool list_telling_symbols(struct image_names *entry)
{
    struct sprof_elf_symbols symbols = sprof_elf_symbols_of(sprof_image_elf(entry->image));
    GElf_Sym symbol;
    for (const char *name; (name = sprof_elf_next_symbol(&symbols, &symbol)) != NULL;) {
        struct telling_symbol function = {symbol.st_value, symbol.st_value + symbol.st_size,
                                          state_by_name(name)};
        if (function.state != SPROF_STATE_NONE && !sprof_vec_push(&entry->symbols, function))
            return false;
    }
    return true;
}

/* NULL when memory runs out. */
static const struct image_names *names_of(struct sprof_wait_names *names, struct sprof_image *image)
{
    if (sprof_map_count(&names->by_image) > MOST_IMAGES)
        sprof_wait_names_clear(names);
    names->by_image.value_size = sizeof(struct image_names);
    uintptr_t key = (uintptr_t)image;
    bool is_new;
    struct image_names *entry = sprof_map_put(&names->by_image, &key, sizeof(key), &is_new);
    if (!entry || !is_new)
        return entry;
    entry->image = image;
    sprof_image_retain(image);
    return list_telling_symbols(entry) ? entry : NULL;
}

static bool find_elf_addr(const struct sprof_mapping *mapping, uint64_t runtime_addr,
                          uint64_t *elf_addr)
{
    return mapping &&
           sprof_elf_addr_of_offset(sprof_image_elf(mapping->image),
                                    runtime_addr - mapping->start + mapping->offset, elf_addr);
}

/* A lock may be built on any other wait, so its name has the last word. */
static bool refine_state(struct sprof_wait_names *names, const struct sprof_process *process,
                         const struct sprof_frames *frames, enum sprof_thread_state *state)
{
    for (uint32_t i = 0; i < SPROF_MIN(frames->count, TELLING_FRAMES); i++) {
        uint64_t runtime_addr = frames->items[i].runtime_addr - frames->items[i].is_return;
        const struct sprof_mapping *mapping = sprof_process_mapping(process, runtime_addr);
        uint64_t elf_addr;
        if (!find_elf_addr(mapping, runtime_addr, &elf_addr))
            continue;
        const struct image_names *entry = names_of(names, mapping->image);
        if (!entry)
            return false;
        for (size_t j = 0; j < entry->symbols.count; j++) {
            const struct telling_symbol *function = &entry->symbols.items[j];
            if (elf_addr < function->start || elf_addr >= function->end)
                continue;
            *state = function->state;
            if (*state == SPROF_STATE_LOCK)
                return true;
        }
    }
    return true;
}

/* All of such a variable is one lock, whichever of its words is waited on. */
static bool refine_by_variable(struct sprof_wait_names *names, const struct sprof_process *process,
                               struct sprof_global *global, enum sprof_thread_state *state)
{
    if (global->code_addr == 0)
        return true;
    const struct image_names *entry =
        names_of(names, sprof_process_mapping(process, global->code_addr)->image);
    for (size_t i = 0; entry && i < entry->symbols.count; i++) {
        const struct telling_symbol *variable = &entry->symbols.items[i];
        if (global->elf_addr >= variable->start && global->elf_addr < variable->end) {
            *state = variable->state;
            global->elf_addr = variable->start;
        }
    }
    return entry != NULL;
}

bool sprof_hold_wait(struct sprof_wait_names *names, struct sprof_task *task,
                     const struct sprof_built_stack *stack, const struct sprof_raw_sample *sample)
{
    const struct sprof_process *process = &task->group->process;
    struct sprof_held_wait *wait = &task->wait;
    if (!sprof_vec_resize(&wait->frames, stack->kernel.count + stack->user.count))
        return false;
    for (uint32_t i = 0; i < wait->frames.count; i++)
        wait->frames.items[i] = i < stack->kernel.count
                                    ? stack->kernel.items[i]
                                    : stack->user.items[i - stack->kernel.count];
    wait->kernel_count = stack->kernel.count;
    wait->end = stack->user.end;
    wait->state = sample->state;
    bool may_be_other = sample->state != SPROF_STATE_DISK &&
                        sample->state != SPROF_STATE_RUNNABLE && !sample->is_stopped;
    struct sprof_global global =
        sample->data_addr ? sprof_global_at(process, sample->data_addr) : (struct sprof_global){0};
    if (may_be_other && (!refine_state(names, process, &stack->user, &wait->state) ||
                         !refine_by_variable(names, process, &global, &wait->state)))
        return false;
    wait->lock = wait->state == SPROF_STATE_LOCK ? global : (struct sprof_global){0};
    return true;
}

bool sprof_held_stack(const struct sprof_task *task, struct sprof_built_stack *stack)
{
    const struct sprof_held_wait *wait = &task->wait;
    if (wait->frames.count == 0)
        return false;
    *stack = (struct sprof_built_stack){
        .kernel = {.items = wait->frames.items, .count = wait->kernel_count},
        .user = {.items = wait->frames.items + wait->kernel_count,
                 .count = (uint32_t)wait->frames.count - wait->kernel_count,
                 .end = wait->end}};
    return true;
}
