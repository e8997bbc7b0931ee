/* Follows processes and threads through fork, exec, rename, mmap and exit. */
#ifndef SPROF_PROCESS_TASKS_H
#define SPROF_PROCESS_TASKS_H

#include "process/data_look.h"
#include "process/images.h"
#include "process/moved_text.h"
#include "process/process.h"

#define SPROF_TASK_NAME_SIZE 64

struct sprof_task_group {
    struct sprof_process process;
    struct sprof_process data_map;
    struct sprof_data_look data_look;
    struct sprof_moved_text moved_text;
    char name[SPROF_TASK_NAME_SIZE];
    uint64_t birth;   /* differs for each life of a pid, and each program that it execs */
    uint32_t renames; /* counts changes of `name` */
    uint32_t threads;
    bool leader_exited;
    uint64_t scanned_ns; /* for the collector: when the host last scanned it */
};

struct sprof_known_frame {
    uint64_t runtime_addr;
    uint32_t is_return;
    uint32_t stack; /* the id of this frame on top of its callers */
};

/* A thread's last stack, root first. The next one mostly starts the same way. */
struct sprof_last_stack {
    uint64_t maps_version;
    uint32_t epoch;
    enum sprof_stack_end end;
    SPROF_VEC(struct sprof_known_frame) frames;
};

/* A global variable, in the file whose code is at `code_addr`. Zeroed, it is none. */
struct sprof_global {
    uint64_t code_addr;
    uint64_t elf_addr;
    bool is_writable;
    bool is_past_file; /* as in .bss */
};

/* Where a thread waits. It outlasts the catalog. */
struct sprof_held_wait {
    enum sprof_thread_state state;
    struct sprof_global lock;
    enum sprof_stack_end end;
    uint32_t kernel_count;
    SPROF_VEC(struct sprof_user_frame) frames; /* leaf first, and so the kernel's first */
};

struct sprof_task {
    int32_t tid;
    struct sprof_task_group *group;
    char name[SPROF_TASK_NAME_SIZE];
    uint64_t exit_number; /* 0 while it lives */
    bool in_exec;         /* has begun a new program, and has not been seen running it */
    struct sprof_last_stack last_stack;
    struct sprof_held_wait wait;

    uint32_t catalog_id;
    uint32_t catalog_epoch;
    uint32_t catalog_renames;
};

/* A thread is still sampled for a moment after its EXIT record, so the last few are remembered. */
#define SPROF_EXITED_TASKS 256

struct sprof_tasks {
    struct sprof_images images;
    bool keeps_data_maps; /* the owner may set it */
    struct sprof_images data_names;
    struct sprof_map groups;
    struct sprof_map threads;
    int32_t exited[SPROF_EXITED_TASKS];
    uint64_t exit_count;
};

void sprof_tasks_init(struct sprof_tasks *tasks, struct sprof_host *host);
void sprof_tasks_clear(struct sprof_tasks *tasks);

/* Finds the thread, or adds it and its process. NULL when memory runs out. Valid until the next
 * call that takes `tasks`. */
struct sprof_task *sprof_tasks_get(struct sprof_tasks *tasks, int32_t pid, int32_t tid);

/* Takes an MMAP, COMM, FORK or EXIT record of a user process. False when memory runs out. */
bool sprof_tasks_apply(struct sprof_tasks *tasks, const struct sprof_record *record);

/* For the mappings of a process that was already running: `record` maps any part of a file, whose
 * code may have been moved to that range. False when memory runs out. */
bool sprof_tasks_note_neighbour(struct sprof_tasks *tasks, const struct sprof_record *record,
                                uint64_t covers_start, uint64_t covers_end);

/* SPROF_NO_ID when memory runs out. */
uint32_t sprof_task_thread(struct sprof_task *task, struct sprof_catalog *catalog);

#endif
