/* Finds where a path leads, without letting another user's symbolic link choose the place. */
#ifndef SPROF_SUPPORT_PATH_WALK_H
#define SPROF_SUPPORT_PATH_WALK_H

#include <errno.h>
#include <limits.h>
#include <stdbool.h>

/* The errno for a link that is not followed. */
#define SPROF_FOREIGN_LINK EXDEV

struct sprof_path_end {
    int folder_fd;           /* O_PATH, for the caller to close; -1 after a failure */
    char name[NAME_MAX + 1]; /* which need not exist */
    bool is_descriptor;      /* a link of /proc, where /dev/stdout and /dev/fd/N lead */
};

/* Follows this user's links and root's. Anyone's link may lead to a folder of their own. Only root
 * distrusts links in folders that are closed to the public. Failures set errno. */
bool sprof_walk_path(struct sprof_path_end *end, const char *path, bool follows_last_link);

#endif
