/* A user's private cache: sprof/ in XDG_CACHE_HOME, or in ~/.cache. */
#ifndef SPROF_SUPPORT_CACHE_H
#define SPROF_SUPPORT_CACHE_H

#include <limits.h>
#include <stddef.h>

#include "support/sudo.h"

/* This user's own, for the caller to close. -1 when it is absent, or is not theirs alone. */
int sprof_cache_open(bool create);

/* Likewise for the folder in it that holds copies of ELF files, which is created. `sudo_user`, if
 * not NULL, says whose; root then enters only folders which that user owns. */
int sprof_cache_open_files(const struct sprof_user *sudo_user);

enum sprof_cached_kind {
    SPROF_CACHED_BINARY,
    SPROF_CACHED_DEBUG_FILE
};

/* The name of the copy with a key: a build id, or a content hash for a binary without one. False
 * when the key is empty. */
bool sprof_cached_name(char name[NAME_MAX + 1], enum sprof_cached_kind kind, const void *key,
                       size_t key_size);

/* Finds that copy, under sudo in that user's cache too. Whoever reads the copy checks it. */
bool sprof_cached_path(char path[PATH_MAX], enum sprof_cached_kind kind, const void *key,
                       size_t key_size);

/* The copies that were used longest ago are the first to go. `folder_fd` may be AT_FDCWD. */
void sprof_cache_mark_used(int folder_fd, const char *path);

#endif
