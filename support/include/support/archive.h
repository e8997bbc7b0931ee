/* ELF files that are stored whole inside another file, at a page boundary, so that they can be
 * mapped from there. One is known by the path ARCHIVE!/NAME. */
#ifndef SPROF_SUPPORT_ARCHIVE_H
#define SPROF_SUPPORT_ARCHIVE_H

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

#define SPROF_MEMBER_SEPARATOR "!/"

struct sprof_member {
    uint64_t start;
    uint64_t size;
    char name[PATH_MAX]; /* as a zip has it; in any other file, "elf@0xSTART" */
};

/* The nearest member that starts at or before `offset`, and not before `lowest`. */
bool sprof_find_member(int archive_fd, uint64_t lowest, uint64_t offset,
                       struct sprof_member *member);

/* These two give a descriptor for a copy in memory, or -1 with errno set. */
int sprof_extract_member(int archive_fd, const struct sprof_member *member);
int sprof_open_member(const char *path);

#endif
