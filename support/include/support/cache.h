/* The user's private cache: sprof/ in XDG_CACHE_HOME, or in ~/.cache. */
#ifndef SPROF_SUPPORT_CACHE_H
#define SPROF_SUPPORT_CACHE_H

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>

/* Its path, for the caller to free. NULL when it is absent, or is not this user's alone, as under
 * sudo with the caller's HOME. */
char *sprof_cache_folder(bool create);

/* Likewise for the folder in it that holds copies of ELF files. */
char *sprof_cache_files_folder(bool create);

enum sprof_cached_kind {
    SPROF_CACHED_BINARY,
    SPROF_CACHED_DEBUG_FILE
};

/* Where the copy with a key would be: a build id, or a content hash for a binary without one.
 * Whoever reads the copy checks it. False when there is no cache, or the key is empty. */
bool sprof_cached_path(char path[PATH_MAX], enum sprof_cached_kind kind, const void *key,
                       size_t key_size);

/* The copies that were used longest ago are the first to go. */
void sprof_cache_mark_used(const char *path);

#endif
