/* Locks that leave nothing on disk, and end when their descriptor is closed or its holder dies.
 * They keep nobody from reading. Where a file system has no locks, nothing is ever locked. */
#ifndef SPROF_SUPPORT_LOCK_H
#define SPROF_SUPPORT_LOCK_H

#include <stdbool.h>

/* Locks a name in a folder, whether or not a file has it. False when another holds it. Otherwise
 * the caller closes `*lock_fd`, which is -1 in a folder that cannot be read. */
bool sprof_lock_name(int folder_fd, const char *name, int *lock_fd);

/* These follow the file when it is renamed, and reach other clients of a network file system.
 * `fd` is open for reading. */
void sprof_lock_file(int fd);
bool sprof_file_is_locked(int fd);

#endif
