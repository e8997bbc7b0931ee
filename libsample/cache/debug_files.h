/* Copies into the cache the debug files that only a binary's own root has. */
#ifndef SPROF_CACHE_DEBUG_FILES_H
#define SPROF_CACHE_DEBUG_FILES_H

#include "cache/shelf.h"

struct sprof_rooted_binary {
    int fd;
    const char *root;
    const char *path;          /* within the root */
    struct sprof_build_id key; /* its build id, or else its content hash */
};

/* Its debug file, by build id or debuglink, and its dwz file. Returns as sprof_shelve() does;
 * finding none is no error. */
int sprof_shelve_debug_files(const struct sprof_rooted_binary *binary, uint64_t capacity);

#endif
