#include "support/lock.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

#include "support/clock.h"

/* Past any content, since some file systems enforce locks. */
#define FILE_LOCK_BYTE ((off_t)1 << 62)

enum {
    ATTEMPTS = 8,
    MAX_PAUSE_US = 4000
};

static struct flock one_byte(short type, off_t byte)
{
    return (struct flock){.l_type = type, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1};
}

static void set_lock(int fd, short type, off_t byte)
{
    struct flock lock = one_byte(type, byte);
    fcntl(fd, F_OFD_SETLK, &lock);
}

static bool is_held_by_another(int fd, off_t byte)
{
    struct flock lock = one_byte(F_WRLCK, byte);
    return fcntl(fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

/* A folder takes only shared locks, so each contender takes one and then looks for others. Those
 * who meet step back for a random time, so that one of them wins. */
static bool win(int fd, off_t byte)
{
    for (int i = 0; i < ATTEMPTS; i++) {
        set_lock(fd, F_RDLCK, byte);
        if (!is_held_by_another(fd, byte))
            return true;
        set_lock(fd, F_UNLCK, byte);
        uint64_t now_ns = sprof_clock_ns(CLOCK_MONOTONIC);
        usleep((useconds_t)(XXH3_64bits_withSeed(&now_ns, sizeof(now_ns), (uint64_t)gettid()) %
                            MAX_PAUSE_US));
    }
    return false;
}

bool sprof_lock_name(int folder_fd, const char *name, int *lock_fd)
{
    *lock_fd = openat(folder_fd, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (*lock_fd < 0 || win(*lock_fd, (off_t)(XXH3_64bits(name, strlen(name)) >> 2)))
        return true;
    close(*lock_fd);
    *lock_fd = -1;
    return false;
}

void sprof_lock_file(int fd)
{
    set_lock(fd, F_RDLCK, FILE_LOCK_BYTE);
}

bool sprof_file_is_locked(int fd)
{
    return is_held_by_another(fd, FILE_LOCK_BYTE);
}
