#include "store/occupant.h"

#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <string.h>
#include <unistd.h>

#include "import/format.h"
#include "store/format.h"
#include "support/file.h"
#include "support/lock.h"

/* In both formats a small binary number follows the magic, which no text holds. */
static bool has_number_after_magic(int fd)
{
    unsigned char bytes[sizeof(uint64_t)];
    ssize_t size = pread(fd, bytes, sizeof(bytes), SPROF_MAGIC_SIZE);
    for (ssize_t i = 0; i < size; i++)
        if (bytes[i] < '\a')
            return true;
    return false;
}

static enum sprof_occupant judge_content(int fd)
{
    char magic[SPROF_MAGIC_SIZE + 1] = "";
    if (read(fd, magic, SPROF_MAGIC_SIZE) < 0)
        return SPROF_OCCUPANT_UNREADABLE;
    if (!has_number_after_magic(fd))
        return SPROF_OCCUPANT_OTHER_FILE;
    if (strcmp(magic, SPROF_FILE_MAGIC) == 0)
        return sprof_file_is_locked(fd) ? SPROF_OCCUPANT_LIVE_RECORDING : SPROF_OCCUPANT_RECORDING;
    if (strcmp(magic, SPROF_PERF_MAGIC) == 0 || strcmp(magic, SPROF_PERF_BIG_ENDIAN_MAGIC) == 0 ||
        strcmp(magic, SPROF_PERF_VERSION_1_MAGIC) == 0)
        return SPROF_OCCUPANT_PERF_DATA;
    return SPROF_OCCUPANT_OTHER_FILE;
}

enum sprof_occupant sprof_occupant_of(int folder_fd, const char *name, int flags,
                                      struct stat *status)
{
    if (fstatat(folder_fd, name, status, flags) != 0)
        return errno == ENOENT ? SPROF_OCCUPANT_NONE : SPROF_OCCUPANT_UNREADABLE;
    if (!S_ISREG(status->st_mode))
        return SPROF_OCCUPANT_NOT_REGULAR;
    if (status->st_size == 0)
        return SPROF_OCCUPANT_EMPTY;
    int fd = openat(folder_fd, name,
                    O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC | (flags ? O_NOFOLLOW : 0));
    enum sprof_occupant occupant = fd < 0 ? SPROF_OCCUPANT_UNREADABLE : judge_content(fd);
    sprof_close_keeping_errno(fd);
    return occupant;
}
