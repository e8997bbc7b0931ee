#include "resolve/paths.h"

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void normalise(const char *path, char *out)
{
    char *start = out;
    bool is_absolute = *path == '/';
    if (is_absolute)
        *start++ = '/';
    char *end = start;
    size_t removable = 0;
    for (size_t length; *path; path += length + (path[length] == '/')) {
        length = strcspn(path, "/");
        bool is_parent = length == 2 && path[0] == '.' && path[1] == '.';
        if (is_parent && removable > 0) {
            char *slash = memrchr(start, '/', (size_t)(end - start));
            end = slash ? slash : start;
            removable--;
        } else if (length > 0 && !(length == 1 && *path == '.') && !(is_parent && is_absolute)) {
            if (end > start)
                *end++ = '/';
            end = mempcpy(end, path, length);
            removable += !is_parent;
        }
    }
    if (end == out)
        *end++ = '.';
    *end = '\0';
}

static void join(char joined[PATH_MAX], const char *base, const char *folder, const char *name)
{
    if (*name == '/')
        folder = "";
    if (*name == '/' || *folder == '/')
        base = "";
    (void)snprintf(joined, PATH_MAX, "%s%s%s%s%s", base, *base ? "/" : "", folder,
                   *folder ? "/" : "", name);
}

const char *sprof_raw_source_path(struct sprof_arena *arena, const char *base, const char *folder,
                                  const char *name)
{
    char joined[PATH_MAX];
    join(joined, base, folder, name);
    return sprof_arena_strdup(arena, joined);
}

const char *sprof_source_path(struct sprof_arena *arena, const char *base, const char *folder,
                              const char *name)
{
    char joined[PATH_MAX];
    char normal[PATH_MAX];
    char real[PATH_MAX];
    join(joined, base, folder, name);
    normalise(joined, normal);
    /* ".." after a symbolic link, as in /bin/../lib/gcc, leads elsewhere than it reads. */
    bool is_misread = *joined == '/' && strstr(joined, "/../") && access(normal, F_OK) != 0 &&
                      realpath(joined, real);
    return sprof_arena_strdup(arena, is_misread ? real : normal);
}
