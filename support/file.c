#include "support/file.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "support/vec.h"

enum {
    FIRST_READ_SIZE = 4096
};

static bool is_regular(const struct stat *status)
{
    if (!S_ISREG(status->st_mode))
        errno = S_ISDIR(status->st_mode) ? EISDIR : EINVAL;
    return S_ISREG(status->st_mode);
}

void sprof_close_keeping_errno(int fd)
{
    int saved = errno;
    if (fd >= 0)
        close(fd);
    errno = saved;
}

int sprof_open_regular(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || !is_regular(&status))
        return -1;
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (fd >= 0 && (fstat(fd, &status) != 0 || !is_regular(&status))) {
        sprof_close_keeping_errno(fd);
        return -1;
    }
    return fd;
}

int sprof_open_in_root(const char *root, const char *path)
{
    int root_fd = open(root, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (root_fd < 0)
        return -1;
    /* Pinned without being opened, so that it cannot turn into a device after the check. */
    struct open_how how = {.flags = O_PATH | O_CLOEXEC,
                           .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS};
    int pinned = (int)syscall(SYS_openat2, root_fd, path, &how, sizeof(how));
    sprof_close_keeping_errno(root_fd);
    if (pinned < 0)
        return -1;
    char handle[sizeof("/proc/self/fd/2147483647")];
    snprintf(handle, sizeof(handle), "/proc/self/fd/%d", pinned);
    int fd = sprof_open_regular(handle);
    sprof_close_keeping_errno(pinned);
    return fd;
}

static char *read_to_end(int fd, size_t limit, size_t *size)
{
    SPROF_VEC(char) text = {0};
    while (sprof_vec_reserve(&text, SPROF_MAX(text.count + 1, FIRST_READ_SIZE))) {
        ssize_t got = read(fd, text.items + text.count, text.capacity - text.count);
        if (got == 0) {
            text.items[text.count] = '\0';
            if (size)
                *size = text.count;
            return text.items;
        }
        if (got < 0 && errno != EINTR)
            break;
        text.count += got > 0 ? (size_t)got : 0;
        if (text.count > limit) {
            errno = EFBIG;
            break;
        }
    }
    free(text.items);
    return NULL;
}

char *sprof_read_file(const char *path, size_t limit, size_t *size)
{
    int fd = sprof_open_regular(path);
    if (fd < 0)
        return NULL;
    char *text = read_to_end(fd, limit, size);
    close(fd);
    return text;
}

DIR *sprof_list_folder(int folder_fd)
{
    int fd = openat(folder_fd, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *listing = fd >= 0 ? fdopendir(fd) : NULL;
    if (!listing)
        sprof_close_keeping_errno(fd);
    return listing;
}

bool sprof_write_all(int fd, const void *bytes, size_t size)
{
    const char *next = bytes;
    while (size > 0) {
        ssize_t written = write(fd, next, size);
        if (written < 0 && errno != EINTR)
            return false;
        if (written > 0) {
            next += written;
            size -= (size_t)written;
        }
    }
    return true;
}

uint64_t sprof_raise_descriptor_limit(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0)
        return UINT64_MAX;
    struct rlimit raised = {limit.rlim_max, limit.rlim_max};
    return setrlimit(RLIMIT_NOFILE, &raised) == 0 ? raised.rlim_cur : limit.rlim_cur;
}
