#include "support/file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/vec.h"

enum {
    READ_STEP = 16 * 1024
};

static bool is_regular(const struct stat *status)
{
    if (!S_ISREG(status->st_mode))
        errno = S_ISDIR(status->st_mode) ? EISDIR : EINVAL;
    return S_ISREG(status->st_mode);
}

int sprof_open_regular(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || !is_regular(&status))
        return -1;
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (fd >= 0 && (fstat(fd, &status) != 0 || !is_regular(&status))) {
        close(fd);
        return -1;
    }
    return fd;
}

static char *read_to_end(int fd, size_t limit, size_t *size)
{
    SPROF_VEC(char) text = {0};
    while (sprof_vec_reserve(&text, text.count + READ_STEP)) {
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
