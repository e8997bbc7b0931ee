/* Holds on to the root folders of processes that see other files than sprof does, so that they can
 * be searched just after the process has gone. For one thread. A zeroed table is empty. */
#ifndef SPROF_CACHE_ROOTS_H
#define SPROF_CACHE_ROOTS_H

#include <stdbool.h>
#include <stdint.h>

#define SPROF_MAX_ROOTS 32

struct sprof_root {
    int32_t pid; /* 0: a free slot */
    int folder_fd;
    int namespace_fd; /* without it, the last process's exit would detach the mounts */
    uint32_t users;
    bool has_ended;
    char path[sizeof("/proc/self/fd/2147483647")];
};

struct sprof_roots {
    struct sprof_root all[SPROF_MAX_ROOTS];
};

/* The caller lowers `users` when it is done. NULL for sprof's own root, or one out of reach. */
struct sprof_root *sprof_roots_use(struct sprof_roots *roots, int32_t pid);

/* Lets go of the unused ones whose process had ended by the call before, since a mount that is
 * held cannot be cleaned up. */
void sprof_roots_sweep(struct sprof_roots *roots);
void sprof_roots_clear(struct sprof_roots *roots);

#endif
