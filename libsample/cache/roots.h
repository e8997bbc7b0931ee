/* Holds on to the root folders of processes that see other files than sprof does, so that they can
 * be searched just after the process has gone. For one thread. A zeroed table is empty. */
#ifndef SPROF_CACHE_ROOTS_H
#define SPROF_CACHE_ROOTS_H

#include <stdbool.h>
#include <stdint.h>

#define SPROF_MAX_ROOTS 32

struct sprof_root_folder {
    int32_t pid; /* 0: a free slot */
    int folder_fd;
    int namespace_fd; /* without it, the last process's exit would detach the mounts */
    uint32_t users;
    bool has_ended;
    char path[sizeof("/proc/self/fd/2147483647")];
};

struct sprof_root_folders {
    struct sprof_root_folder all[SPROF_MAX_ROOTS];
};

/* The caller lowers `users` when it is done. NULL for sprof's own root, or one out of reach. */
struct sprof_root_folder *sprof_root_folders_use(struct sprof_root_folders *roots, int32_t pid);

/* Lets go of the unused ones whose process had ended by the call before, since a mount that is
 * held cannot be cleaned up. */
void sprof_root_folders_sweep(struct sprof_root_folders *roots);
void sprof_root_folders_clear(struct sprof_root_folders *roots);

#endif
