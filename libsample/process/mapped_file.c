#include "process/mapped_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "support/clock.h"
#include "support/elf_file.h"
#include "support/file.h"

#define DELETED_SUFFIX " (deleted)"

enum {
    SMALLEST_PAGE = 4 << 10,
    LARGEST_PAGE = 64 << 10
};

struct sprof_build_id sprof_build_id_of_elf(Elf *elf)
{
    const uint8_t *bytes = NULL;
    size_t size = elf ? sprof_elf_build_id(elf, &bytes) : 0;
    return sprof_build_id_from(bytes, size);
}

size_t sprof_mapped_path_length(const char *path)
{
    size_t length = strlen(path);
    size_t suffix_at = length - SPROF_MIN(length, strlen(DELETED_SUFFIX));
    return strcmp(path + suffix_at, DELETED_SUFFIX) == 0 ? suffix_at : length;
}

/* A linker's output can get the inode of the file that it replaces. */
static bool modified_since(const struct stat *status, uint64_t mapped_ns)
{
    uint64_t now = sprof_clock_ns(CLOCK_MONOTONIC);
    uint64_t wall_now = sprof_clock_ns(CLOCK_REALTIME);
    uint64_t modified = sprof_timespec_ns(status->st_mtim);
    return mapped_ns > 0 && mapped_ns <= now && modified <= wall_now &&
           wall_now - modified < now - mapped_ns;
}

/* Devices are not compared: overlayfs and btrfs give stat() another than the kernel's record has.
 */
static bool is_mapped_inode(const struct stat *status, const struct sprof_record *live_record)
{
    return status->st_ino == live_record->mapping.inode &&
           !modified_since(status, live_record->time_ns);
}

/* Those of its code let a debug file do without the binary. */
static void save_program_headers(struct sprof_image *image)
{
    const Elf64_Ehdr *header = elf64_getehdr(image->elf);
    const Elf64_Phdr *segments = header ? elf64_getphdr(image->elf) : NULL;
    size_t count;
    if (image->module.build_id.size == 0 || !segments || elf_getphdrnum(image->elf, &count) != 0 ||
        count > header->e_phnum)
        return;
    Elf64_Ehdr *saved = malloc(sizeof(*saved) + count * sizeof(*segments));
    if (!saved)
        return;
    *saved = *header;
    saved->e_phoff = sizeof(*saved);
    saved->e_shoff = saved->e_shnum = saved->e_shstrndx = saved->e_phnum = 0;
    for (size_t i = 0; i < count; i++) {
        if (segments[i].p_type == PT_LOAD && (segments[i].p_flags & PF_X))
            ((Elf64_Phdr *)(saved + 1))[saved->e_phnum++] = segments[i];
    }
    image->module.image = image->headers = saved;
    image->module.image_size = sizeof(*saved) + saved->e_phnum * sizeof(*segments);
}

/* Takes `fd`, which may be -1 with errno set. Without a build id to go by, the file has to be the
 * inode of `live_record`, if that is given. */
static bool adopt(struct sprof_image *image, int fd, const struct sprof_record *live_record)
{
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0) {
        image->open_errno = image->open_errno ? image->open_errno : errno;
        if (fd >= 0)
            close(fd);
        return false;
    }
    Elf *elf = sprof_elf_from_fd(fd, ELF_C_READ);
    struct sprof_module *module = &image->module;
    struct sprof_build_id build_id = sprof_build_id_of_elf(elf);
    bool matches = module->build_id.size > 0
                       ? sprof_build_id_equal(&module->build_id, &build_id)
                       : !live_record || is_mapped_inode(&status, live_record);
    if (!matches) {
        elf_end(elf);
        close(fd);
        image->open_errno = image->open_errno ? image->open_errno : ESTALE;
        return false;
    }
    image->fd = fd;
    image->elf = elf;
    image->open_errno = 0;
    image->opened_size = (uint64_t)status.st_size;
    image->opened_modified_ns = sprof_timespec_ns(status.st_mtim);
    if (live_record) {
        module->build_id = build_id;
        module->file_size = image->opened_size;
        module->modified_ns = image->opened_modified_ns;
        save_program_headers(image);
        image->opener_tid = live_record->tid;
    }
    return true;
}

static bool shares_our_root(const char *root)
{
    struct stat theirs;
    struct stat ours;
    return stat(root, &theirs) == 0 && stat("/", &ours) == 0 && theirs.st_dev == ours.st_dev &&
           theirs.st_ino == ours.st_ino;
}

/* The kernel's paths hold no links, and a mapped file is neither empty nor made up by the kernel.
 * Without a build id, an inode number means something only on its own device, which overlayfs
 * hides. */
static bool may_stand_in(int pinned, const char *handle, const struct sprof_image *image,
                         uint64_t device, bool same_root)
{
    char real_path[PATH_MAX] = "";
    struct stat status;
    struct statfs system;
    return readlink(handle, real_path, sizeof(real_path) - 1) > 0 &&
           strcmp(real_path, image->module.path) == 0 && fstat(pinned, &status) == 0 &&
           status.st_size > 0 && fstatfs(pinned, &system) == 0 &&
           system.f_type != PROC_SUPER_MAGIC && system.f_type != SYSFS_MAGIC &&
           (image->module.build_id.size > 0 || same_root || status.st_dev == device ||
            system.f_type == OVERLAYFS_SUPER_MAGIC);
}

/* The target chose the path, so what it leads to is judged before it is opened. */
static int open_on_host(const struct sprof_image *image, uint64_t device, bool same_root)
{
    int pinned = open(image->module.path, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    if (pinned < 0)
        return -1;
    char handle[sizeof("/proc/self/fd/2147483647")];
    snprintf(handle, sizeof(handle), "/proc/self/fd/%d", pinned);
    bool fits = may_stand_in(pinned, handle, image, device, same_root);
    int fd = fits ? sprof_open_regular(handle) : -1;
    int error_number = fits ? errno : ESTALE;
    close(pinned);
    errno = error_number;
    return fd;
}

void sprof_open_live_file(struct sprof_image *image, const struct sprof_record *record)
{
    const struct sprof_raw_mapping *mapping = &record->mapping;
    char handle[PATH_MAX];
    /* The thread's own entry still works when the main thread has exited. */
    snprintf(handle, sizeof(handle), "/proc/%d/root", record->tid);
    if (adopt(image, sprof_open_in_root(handle, image->module.path), record))
        return;
    bool same_root = shares_our_root(handle);
    snprintf(handle, sizeof(handle), "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, record->tid,
             mapping->start, mapping->start + mapping->length);
    if (adopt(image, sprof_open_regular(handle), record))
        return;
    snprintf(handle, sizeof(handle), "/proc/%d/exe", record->tid);
    if (adopt(image, sprof_open_regular(handle), record))
        return;
    /* A short-lived process has gone by now. */
    if (!adopt(image, open_on_host(image, mapping->device, same_root), record) &&
        image->module.build_id.size == 0)
        image->module.file_size = SPROF_SIZE_OUT_OF_REACH;
}

void sprof_open_member_file(struct sprof_image *image, const struct sprof_image *archive,
                            const struct sprof_member *member)
{
    image->start_in_archive = member->start;
    image->module.file_size = SPROF_SIZE_OUT_OF_REACH;
    if (!adopt(image, sprof_extract_member(archive->fd, member), NULL))
        return;
    image->module.build_id = sprof_build_id_of_elf(image->elf);
    image->module.file_size = member->size;
    image->opener_tid = archive->opener_tid;
    save_program_headers(image);
}

static bool runs_on(Elf *elf, uint16_t machine)
{
    GElf_Ehdr header;
    return gelf_getehdr(elf, &header) && (machine == EM_NONE || header.e_machine == machine ||
                                          (machine == EM_X86_64 && header.e_machine == EM_386) ||
                                          (machine == EM_AARCH64 && header.e_machine == EM_ARM));
}

/* A loader maps a whole segment, and mprotect may later split it. */
static bool fits_code_segment(Elf *elf, const struct sprof_raw_mapping *mapping, uint16_t machine)
{
    uint64_t page = machine == EM_X86_64 || machine == EM_386 ? SMALLEST_PAGE : LARGEST_PAGE;
    uint64_t start = mapping->file_offset;
    uint64_t end = start + mapping->length;
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
        uint64_t segment_end = segment.p_offset + segment.p_filesz;
        bool covers = start <= segment.p_offset && end >= segment_end;
        bool is_inside = start + page > segment.p_offset && end < segment_end + page;
        if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) && (covers || is_inside))
            return true;
    }
    return false;
}

/* With a symfs the user vouches for the folder. Without, an equal path on another host proves
 * nothing, and on this host another inode shows that the file has been replaced. */
static bool can_be_mapped_file(const struct sprof_image *image,
                               const struct sprof_raw_mapping *mapping,
                               const struct sprof_origin *origin, bool in_symfs)
{
    struct stat status;
    if (!image->elf || fstat(image->fd, &status) != 0 ||
        !runs_on(image->elf, origin->elf_machine) ||
        !fits_code_segment(image->elf, mapping, origin->elf_machine))
        return false;
    if (in_symfs || origin->host == SPROF_HOST_UNKNOWN)
        return true;
    return !origin->foreign &&
           (mapping->inode ? status.st_ino == mapping->inode : origin->host == SPROF_HOST_THIS);
}

static void disown(struct sprof_image *image)
{
    elf_end(image->elf);
    close(image->fd);
    image->elf = NULL;
    image->fd = -1;
    image->open_errno = ESTALE;
    image->module.file_size = SPROF_SIZE_OUT_OF_REACH;
}

void sprof_open_recorded_file(struct sprof_image *image, const struct sprof_raw_mapping *mapping,
                              const struct sprof_origin *origin, const char *symfs)
{
    const char *path = image->module.path;
    bool was_deleted = mapping->path[sprof_mapped_path_length(mapping->path)] != '\0';
    if (was_deleted && mapping->build_id.size == 0) {
        image->module.file_size = SPROF_SIZE_OUT_OF_REACH;
        return;
    }
    bool found =
        adopt(image, symfs ? sprof_open_in_root(symfs, path) : sprof_open_regular(path), NULL);
    if (image->module.build_id.size == 0) {
        if (found && !can_be_mapped_file(image, mapping, origin, symfs))
            disown(image);
    } else if (!found && symfs &&
               !adopt(image, sprof_open_in_root(symfs, sprof_module_name(&image->module)), NULL)) {
        /* Any place will do for a file that proves itself, as it does for names. */
        adopt(image, sprof_open_regular(path), NULL);
    }
}

bool sprof_file_was_rewritten(const struct sprof_image *image)
{
    struct stat status;
    return image->fd >= 0 && fstat(image->fd, &status) == 0 &&
           ((uint64_t)status.st_size != image->opened_size ||
            sprof_timespec_ns(status.st_mtim) != image->opened_modified_ns);
}
