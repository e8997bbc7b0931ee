#include "cache/shelf.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "support/arena.h"
#include "support/clock.h"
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

/* What a killed recorder left half written ages out like any other file. */
static void shrink_to(const char *folder, uint64_t size)
{
    DIR *listing = opendir(folder);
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

static int copy_to(const struct sprof_original *original, const char *path)
{
    char temporary[PATH_MAX + sizeof(".XXXXXX")];
    (void)snprintf(temporary, sizeof(temporary), "%s.XXXXXX", path);
    int fd = mkostemp(temporary, O_CLOEXEC);
    if (fd < 0)
        return errno;
    int cause = copy_bytes(original, fd);
    if (close(fd) != 0 && cause == 0)
        cause = errno;
    if (cause == 0 && rename(temporary, path) != 0)
        cause = errno;
    if (cause != 0)
        unlink(temporary);
    return cause;
}

static int shelve_in(const char *folder, const struct sprof_original *original, const char *path,
                     uint64_t capacity)
{
    struct stat status;
    /* Stripping keeps the build id, so of two files with one key the larger says more. */
    if (stat(path, &status) == 0 && (uint64_t)status.st_size >= original->size) {
        sprof_cache_mark_used(path);
        return 0;
    }
    if (original->size > capacity)
        return EFBIG;
    shrink_to(folder, capacity - original->size);
    int cause = copy_to(original, path);
    /* Another writer may have taken the same room. */
    shrink_to(folder, capacity);
    return cause;
}

int sprof_shelve(const struct sprof_original *original, enum sprof_cached_kind kind,
                 const struct sprof_build_id *key, uint64_t capacity)
{
    char path[PATH_MAX];
    char *folder = sprof_cache_files_folder(true);
    int cause = folder && sprof_cached_path(path, kind, key->bytes, key->size)
                    ? shelve_in(folder, original, path, capacity)
                    : 0;
    free(folder);
    return cause;
}
