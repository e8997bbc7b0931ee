#include "support/sudo.h"

#include <ctype.h>
#include <stdlib.h>
#include <unistd.h>

static bool read_id(const char *variable, id_t *id)
{
    const char *text = secure_getenv(variable);
    if (!text || !isdigit((unsigned char)*text))
        return false;
    char *end;
    unsigned long long number = strtoull(text, &end, 10);
    *id = (id_t)number;
    return *end == '\0' && number < (id_t)-1;
}

bool sprof_sudo_user(struct sprof_user *user)
{
    return geteuid() == 0 && read_id("SUDO_UID", &user->uid) && read_id("SUDO_GID", &user->gid) &&
           user->uid != 0;
}
