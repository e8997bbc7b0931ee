/* The user on whose behalf root runs. */
#ifndef SPROF_SUPPORT_SUDO_H
#define SPROF_SUPPORT_SUDO_H

#include <stdbool.h>
#include <sys/types.h>

struct sprof_user {
    uid_t uid;
    gid_t gid;
};

/* False unless this process is root's, and SUDO_UID and SUDO_GID name somebody else. */
bool sprof_sudo_user(struct sprof_user *user);

#endif
