#include "support/archive.h"

#include <elf.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/cursor.h"
#include "support/file.h"
#include "support/vec.h"

#define ZIP_SIGNATURE "PK\3\4"

enum {
    PAGE = 4096,
    ZIP_HEADER_SIZE = 30,
    ZIP_LENGTHS_AT = 26,
    LONGEST_ZIP_HEADER = ZIP_HEADER_SIZE + 2 * UINT16_MAX
};

static bool read_at(int fd, void *bytes, size_t size, uint64_t offset)
{
    return pread(fd, bytes, size, (off_t)offset) == (ssize_t)size;
}

/* Linkers put the section headers last. 0 when no loadable 64-bit file starts there. */
static uint64_t size_of_elf(int fd, uint64_t start)
{
    Elf64_Ehdr header;
    struct stat status;
    if (!read_at(fd, &header, sizeof(header), start) ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ident[EI_CLASS] != ELFCLASS64 ||
        header.e_phnum == 0 || fstat(fd, &status) != 0)
        return 0;
    uint64_t size = header.e_shoff + (uint64_t)header.e_shnum * header.e_shentsize;
    for (size_t i = 0; i < header.e_phnum; i++) {
        Elf64_Phdr segment;
        if (!read_at(fd, &segment, sizeof(segment), start + header.e_phoff + i * sizeof(segment)))
            return 0;
        size = SPROF_MAX(size, segment.p_offset + segment.p_filesz);
    }
    return SPROF_MIN(size, (uint64_t)status.st_size - start);
}

/* In a zip, a header with the name ends just where the data starts. */
static void name_from_zip(struct sprof_member *member, const uint8_t *before, size_t size)
{
    for (size_t distance = ZIP_HEADER_SIZE; distance <= size; distance++) {
        struct sprof_cursor header = sprof_cursor_over(before + size - distance, distance);
        if (memcmp(header.at, ZIP_SIGNATURE, strlen(ZIP_SIGNATURE)) != 0)
            continue;
        sprof_cursor_bytes(&header, ZIP_LENGTHS_AT);
        uint16_t name_size = sprof_cursor_u16(&header);
        uint16_t extra_size = sprof_cursor_u16(&header);
        if (name_size > 0 && header.left == (size_t)name_size + extra_size) {
            (void)snprintf(member->name, sizeof(member->name), "%.*s", (int)name_size, header.at);
            return;
        }
    }
}

static bool read_member(int fd, uint64_t start, struct sprof_member *member)
{
    member->start = start;
    member->size = size_of_elf(fd, start);
    if (member->size == 0)
        return false;
    (void)snprintf(member->name, sizeof(member->name), "elf@0x%" PRIx64, start);
    size_t size = SPROF_MIN(start, LONGEST_ZIP_HEADER);
    uint8_t *before = size ? malloc(size) : NULL;
    if (before && read_at(fd, before, size, start - size))
        name_from_zip(member, before, size);
    free(before);
    return true;
}

bool sprof_find_member(int archive_fd, uint64_t lowest, uint64_t offset,
                       struct sprof_member *member)
{
    for (uint64_t page = offset / PAGE; page > 0 && page * PAGE >= lowest; page--) {
        if (read_member(archive_fd, page * PAGE, member))
            return true;
    }
    return false;
}

int sprof_extract_member(int archive_fd, const struct sprof_member *member)
{
    struct stat status;
    int fd = fstat(archive_fd, &status) == 0 ? memfd_create("member", MFD_CLOEXEC) : -1;
    if (fd < 0)
        return -1;
    /* The mode decides whose cache may have a copy. */
    (void)!fchown(fd, status.st_uid, status.st_gid);
    bool ok = fchmod(fd, status.st_mode & ACCESSPERMS) == 0;
    uint64_t end = member->start + member->size;
    for (off_t at = (off_t)member->start; ok && (uint64_t)at < end;) {
        ssize_t copied = sendfile(fd, archive_fd, &at, end - (uint64_t)at);
        errno = copied == 0 ? ESTALE : errno;
        ok = copied > 0;
    }
    if (ok)
        return fd;
    sprof_close_keeping_errno(fd);
    return -1;
}

static int extract_by_name(int archive_fd, const char *name)
{
    struct sprof_member member;
    off_t size = lseek(archive_fd, 0, SEEK_END);
    for (uint64_t offset = size < 0 ? 0 : (uint64_t)size;
         sprof_find_member(archive_fd, 0, offset, &member); offset = member.start - 1) {
        if (strcmp(member.name, name) == 0)
            return sprof_extract_member(archive_fd, &member);
    }
    errno = ENOENT;
    return -1;
}

int sprof_open_member(const char *path)
{
    errno = ENOENT;
    for (const char *at = path; (at = strstr(at, SPROF_MEMBER_SEPARATOR)); at++) {
        char archive[PATH_MAX];
        (void)snprintf(archive, sizeof(archive), "%.*s", (int)(at - path), path);
        int archive_fd = sprof_open_regular(archive);
        if (archive_fd < 0)
            continue;
        int fd = extract_by_name(archive_fd, at + strlen(SPROF_MEMBER_SEPARATOR));
        sprof_close_keeping_errno(archive_fd);
        return fd;
    }
    return -1;
}
