/* What capture needs to know about a task from /proc. Each fails when the task has gone. */
#ifndef SPROF_CAPTURE_PROCFS_H
#define SPROF_CAPTURE_PROCFS_H

#include <stdint.h>

#include "support/vec.h"

typedef SPROF_VEC(int32_t) sprof_id_list;

struct sprof_cpu_use {
    uint64_t user_ns;
    uint64_t kernel_ns;
};

/* The process of a thread, or 0. */
int32_t sprof_procfs_process_of(int32_t tid);

/* Appends a process's threads. Sets errno on failure. */
bool sprof_procfs_threads(int32_t pid, sprof_id_list *tids);

/* Of one thread, or of a process with the children that it has waited for. */
bool sprof_procfs_cpu_use(int32_t id, bool is_thread, struct sprof_cpu_use *use);

/* The arguments with spaces between them, for the caller to free; or NULL. */
char *sprof_procfs_command(int32_t pid);

#endif
