#include "support/cache.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/elf_file.h"

static bool is_own_folder(const char *path, mode_t forbidden)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
           (status.st_mode & forbidden) == 0;
}

static char *enter(const char *parent, const char *name, bool create)
{
    char *path;
    if (!parent || !is_own_folder(parent, 0) || asprintf(&path, "%s/%s", parent, name) < 0)
        return NULL;
    if (create)
        mkdir(path, S_IRWXU);
    return path;
}

char *sprof_cache_folder(bool create)
{
    const char *base = getenv("XDG_CACHE_HOME");
    char *default_base = NULL;
    if (!base || *base != '/')
        base = default_base = enter(getenv("HOME"), ".cache", create);
    else if (create)
        mkdir(base, S_IRWXU);
    char *folder = enter(base, "sprof", create);
    free(default_base);
    if (folder && is_own_folder(folder, S_IRWXG | S_IRWXO))
        return folder;
    free(folder);
    return NULL;
}

char *sprof_cache_files_folder(bool create)
{
    char *cache = sprof_cache_folder(create);
    char *folder = enter(cache, "files", create);
    free(cache);
    return folder;
}

bool sprof_cached_path(char path[PATH_MAX], enum sprof_cached_kind kind, const void *key,
                       size_t key_size)
{
    /* Older perf pads short build ids with zeros. */
    while (key_size > 0 && ((const uint8_t *)key)[key_size - 1] == 0)
        key_size--;
    char *folder = key_size > 0 ? sprof_cache_files_folder(false) : NULL;
    bool fits =
        folder && snprintf(path, PATH_MAX, "%s/%s%s", folder, sprof_hex_of(key, key_size).text,
                           kind == SPROF_CACHED_DEBUG_FILE ? ".debug" : "") < PATH_MAX;
    free(folder);
    return fits;
}

void sprof_cache_mark_used(const char *path)
{
    utimensat(AT_FDCWD, path, NULL, 0);
}
