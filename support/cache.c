#include "support/cache.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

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
