/* File access that is safe on paths which somebody else controls. Failures set errno. */
#ifndef SPROF_SUPPORT_FILE_H
#define SPROF_SUPPORT_FILE_H

#include <dirent.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Opens a regular file for reading, or returns -1. Never blocks on a FIFO or opens a device. */
int sprof_open_regular(const char *path);

/* Likewise, with the folder `root` standing for "/": no link or ".." leads out of it. */
int sprof_open_in_root(const char *root, const char *path);

/* Reads a whole regular file, such as one in /proc, and puts a NUL after it. The caller frees it.
 * NULL on failure, with EFBIG when it holds more than `limit` bytes. `size` may be NULL. */
char *sprof_read_file(const char *path, size_t limit, size_t *size);

/* opendir for a folder that is open, if only with O_PATH. The descriptor stays the caller's. */
DIR *sprof_list_folder(int folder_fd);

bool sprof_write_all(int fd, const void *bytes, size_t size);

/* `fd` may be -1. */
void sprof_close_keeping_errno(int fd);

/* Lets this process open as many files as it may. Returns the limit that holds afterwards. */
uint64_t sprof_raise_descriptor_limit(void);

#endif
