/* What recording needs to know from /proc. Each call about a task fails when the task has gone. */
#ifndef SPROF_PROCFS_PROCFS_H
#define SPROF_PROCFS_PROCFS_H

#include <stdint.h>

#include "event/system.h"

#define SPROF_PROCFS_SELF 0

typedef SPROF_VEC(int32_t) sprof_id_list;

struct sprof_cpu_use {
    uint64_t user_ns;
    uint64_t kernel_ns;
    uint64_t children_ns; /* the part of both that child processes used */
};

struct sprof_task_stat {
    int32_t parent;
    bool is_running; /* or waiting for a CPU */
    char letter;     /* of its state, as ps shows it */
    bool has_ended;  /* and has not been waited for */
    bool is_exiting; /* or has ended */
    bool has_siblings;
    uint64_t birth; /* tells apart the tasks that have had one id */
    struct sprof_cpu_use use;
    uint64_t own_user_ns; /* without its children's */
    uint64_t own_kernel_ns;
};

struct sprof_schedule_stat {
    uint64_t run_ns;
    uint64_t wait_ns; /* for a CPU, up to when it last got one */
    uint64_t slices;  /* the times that it has been given a CPU */
};

/* What /proc/PID/task/TID/syscall says of a thread that is asleep. */
struct sprof_blocked_call {
    int64_t number; /* below 0 outside any call, as in a page fault */
    uint64_t arguments[6];
    uint64_t sp;
    uint64_t pc;
};

/* False when the thread is awake. */
bool sprof_parse_blocked_call(const char *text, struct sprof_blocked_call *call);

/* One of a task's files, for the caller to free; or NULL. */
char *sprof_procfs_read(int32_t id, const char *name);

/* Likewise, from the thread's own folder, where figures are not those of its whole process. */
char *sprof_procfs_read_thread(int32_t tid, const char *name);

/* Opens such a file, to be read again and again. -1 with errno set on failure. */
int sprof_procfs_open_thread(int32_t pid, int32_t tid, const char *name);

/* What follows `key` in `text`, which may be NULL; or NULL. */
char *sprof_procfs_field(char *text, const char *key);

/* The process of a thread, or 0. */
int32_t sprof_procfs_process_of(int32_t tid);

/* These append a process's threads, or all processes. They set errno on failure. */
bool sprof_procfs_threads(int32_t pid, sprof_id_list *tids);
bool sprof_procfs_processes(sprof_id_list *pids);

/* Of one thread, or of a process with the children that it has waited for. */
bool sprof_procfs_stat(int32_t id, bool is_thread, struct sprof_task_stat *state);

bool sprof_procfs_schedule_stat(int32_t tid, struct sprof_schedule_stat *stat);
struct sprof_schedule_stat sprof_parse_schedule_stat(char *text);

/* Readable once the process has ended. -1 with errno set on failure, as before Linux 5.3. */
int sprof_open_pidfd(int32_t pid);

/* True when sprof lacks the right to read the task's mappings. */
bool sprof_procfs_is_forbidden(int32_t id);

/* Sets `uses[i]` to all the time that `cpus->items[i]` has been busy, unless it is offline. */
void sprof_procfs_busy_time(const sprof_cpu_list *cpus, struct sprof_cpu_use *uses);

/* The tasks of the whole machine that run or wait for a CPU at this moment; 0 if unknown. */
uint64_t sprof_procfs_runnable_tasks(void);

/* The id of the newest task, from an open /proc/loadavg; 0 if unknown. */
uint64_t sprof_procfs_last_id(int load_fd);

/* The arguments with spaces between them, for the caller to free; or NULL. */
char *sprof_procfs_command(int32_t pid);

#endif
