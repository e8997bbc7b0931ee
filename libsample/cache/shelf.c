#include "cache/shelf.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "support/arena.h"
#include "support/clock.h"
#include "support/draft.h"
#include "support/file.h"
#include "support/vec.h"

enum {
    HASH_STEP = 64 << 10
};

struct entry {
    const char *name;
    uint64_t size;
    uint64_t used_ns;
};

static bool is_unchanged(const struct sprof_original *original)
{
    struct stat status;
    return fstat(original->fd, &status) == 0 && (uint64_t)status.st_size == original->size &&
           sprof_timespec_ns(status.st_mtim) == original->modified_ns;
}

/* Read, not mapped, so that a file which shrinks cannot crash the recorder. */
int sprof_hash_original(const struct sprof_original *original,
                        uint8_t hash[SPROF_CONTENT_HASH_SIZE])
{
    uint8_t bytes[HASH_STEP];
    XXH3_state_t state = {0};
    XXH3_128bits_reset(&state);
    for (uint64_t at = 0; at < original->size;) {
        ssize_t got = pread(original->fd, bytes, sizeof(bytes), (off_t)at);
        if (got <= 0)
            return got < 0 ? errno : ESTALE;
        XXH3_128bits_update(&state, bytes, (size_t)got);
        at += (uint64_t)got;
    }
    XXH128_canonical_t canonical;
    XXH128_canonicalFromHash(&canonical, XXH3_128bits_digest(&state));
    memcpy(hash, canonical.digest, SPROF_CONTENT_HASH_SIZE);
    return is_unchanged(original) ? 0 : ESTALE;
}

static int by_last_use(const void *left, const void *right)
{
    return SPROF_COMPARE(((const struct entry *)left)->used_ns,
                         ((const struct entry *)right)->used_ns);
}

static void shrink_to(int folder_fd, uint64_t size)
{
    DIR *listing = sprof_list_folder(folder_fd);
    if (!listing)
        return;
    SPROF_VEC(struct entry) entries = {0};
    struct sprof_arena names = {0};
    uint64_t total = 0;
    for (const struct dirent *item; (item = readdir(listing));) {
        struct stat status;
        if (fstatat(dirfd(listing), item->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
            !S_ISREG(status.st_mode))
            continue;
        struct entry entry = {sprof_arena_strdup(&names, item->d_name), (uint64_t)status.st_size,
                              sprof_timespec_ns(status.st_mtim)};
        if (!entry.name || !sprof_vec_push(&entries, entry))
            break;
        total += entry.size;
    }
    sprof_vec_sort(&entries, by_last_use);
    for (size_t i = 0; i < entries.count && total > size; i++) {
        unlinkat(dirfd(listing), entries.items[i].name, 0);
        total -= entries.items[i].size;
    }
    sprof_arena_clear(&names);
    sprof_vec_free(&entries);
    closedir(listing);
}

/* The target may need the disk more than the cache does. */
static bool has_room(int fd, uint64_t size)
{
    struct statvfs disk;
    return fstatvfs(fd, &disk) != 0 || disk.f_blocks == 0 ||
           disk.f_bavail * disk.f_frsize / 2 >= size;
}

static int copy_bytes(const struct sprof_original *original, int fd)
{
    if (!has_room(fd, original->size))
        return ENOSPC;
    for (off_t at = 0; (uint64_t)at < original->size;) {
        size_t left = original->size - (uint64_t)at;
        /* The first shares blocks where it can, but does not cross between file systems. */
        ssize_t copied = copy_file_range(original->fd, &at, fd, NULL, left, 0);
        if (copied <= 0)
            copied = sendfile(fd, original->fd, &at, left);
        if (copied <= 0)
            return copied < 0 ? errno : ESTALE;
    }
    return is_unchanged(original) ? 0 : ESTALE;
}

struct shelf {
    int fd;
    const struct sprof_user *owner; /* NULL: this user */
    uint64_t capacity;
};

static int copy_to(const struct shelf *shelf, const struct sprof_original *original,
                   const char *name)
{
    struct sprof_draft draft;
    if (!sprof_draft_open(&draft, shelf->fd, shelf->owner))
        return errno;
    int cause = copy_bytes(original, draft.fd);
    if (cause == 0 && !sprof_draft_publish(&draft, name, NULL))
        cause = errno;
    sprof_draft_close(&draft);
    return cause;
}

static int put_on(const struct shelf *shelf, const struct sprof_original *original,
                  const char *name)
{
    struct stat status;
    /* Stripping keeps the build id, so of two files with one key the larger says more. */
    if (fstatat(shelf->fd, name, &status, AT_SYMLINK_NOFOLLOW) == 0 && S_ISREG(status.st_mode) &&
        (uint64_t)status.st_size >= original->size) {
        sprof_cache_mark_used(shelf->fd, name);
        return 0;
    }
    if (original->size > shelf->capacity)
        return EFBIG;
    shrink_to(shelf->fd, shelf->capacity - original->size);
    int cause = copy_to(shelf, original, name);
    /* Another writer may have taken the same room. */
    shrink_to(shelf->fd, shelf->capacity);
    return cause;
}

/* By the file's own mode, since a container's files have no path that the user could take. */
static bool may_read(const struct sprof_user *user, int fd)
{
    struct stat status;
    if (fstat(fd, &status) != 0)
        return false;
    if (status.st_uid == user->uid)
        return true;
    return status.st_mode & (status.st_gid == user->gid ? S_IRGRP : S_IROTH);
}

int sprof_shelve(const struct sprof_original *original, enum sprof_cached_kind kind,
                 const struct sprof_build_id *key, uint64_t capacity)
{
    char name[NAME_MAX + 1];
    if (!sprof_cached_name(name, kind, key->bytes, key->size))
        return 0;
    struct sprof_user user;
    struct shelf shelf = {-1, &user, capacity};
    if (sprof_sudo_user(&user) && may_read(&user, original->fd))
        shelf.fd = sprof_cache_open_files(&user);
    if (shelf.fd < 0)
        shelf = (struct shelf){sprof_cache_open_files(NULL), NULL, capacity};
    if (shelf.fd < 0)
        return 0;
    int cause = put_on(&shelf, original, name);
    close(shelf.fd);
    return cause;
}
