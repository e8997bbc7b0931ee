/* What has a name that sprof is about to take or delete. */
#ifndef SPROF_STORE_OCCUPANT_H
#define SPROF_STORE_OCCUPANT_H

#include <sys/stat.h>

enum sprof_occupant {
    SPROF_OCCUPANT_NONE,
    SPROF_OCCUPANT_EMPTY,
    SPROF_OCCUPANT_RECORDING,
    SPROF_OCCUPANT_LIVE_RECORDING,
    SPROF_OCCUPANT_PERF_DATA,
    SPROF_OCCUPANT_OTHER_FILE,
    SPROF_OCCUPANT_NOT_REGULAR,
    SPROF_OCCUPANT_UNREADABLE /* errno says why */
};

/* `flags` is AT_SYMLINK_NOFOLLOW or 0. `status` is filled for whatever is there. */
enum sprof_occupant sprof_occupant_of(int folder_fd, const char *name, int flags,
                                      struct stat *status);

#endif
