/* The one way to write a file. A draft has no name until it is published, so a failure or a signal
 * leaves the old file and nothing else. Its mode is 0600. Failures set errno. */
#ifndef SPROF_SUPPORT_DRAFT_H
#define SPROF_SUPPORT_DRAFT_H

#include "support/sudo.h"

struct sprof_draft {
    int fd;        /* for reading and writing; publishing may change it */
    int folder_fd; /* borrowed */
};

/* The file belongs to `owner`, where that is not NULL and the file system allows it. */
bool sprof_draft_open(struct sprof_draft *draft, int folder_fd, const struct sprof_user *owner);

/* Gives the file its name, in place of whatever has it; a symbolic link is not followed. With an
 * `old_name`, what had the name moves there. The file stays open, and may grow. */
bool sprof_draft_publish(struct sprof_draft *draft, const char *name, const char *old_name);

/* Keeps errno. An `fd` of -1 is fine. */
void sprof_draft_close(struct sprof_draft *draft);

#endif
