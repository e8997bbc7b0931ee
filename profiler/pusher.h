/* Starts sprof-push, which is installed beside sprof. */
#ifndef SPROF_PROFILER_PUSHER_H
#define SPROF_PROFILER_PUSHER_H

#include <sys/types.h>

#include "sprof/input.h"

/* Becomes sprof-push, or returns the exit status of the failure. */
int pusher_exec(char **argv);

/* One that works for a recorder. A zeroed one does nothing. */
struct pusher {
    pid_t pid;
    int fd;
    uint32_t unread; /* of the files handed over */
};

/* Its queue is beside `output`. Returns 0, or the exit status after a message. */
int pusher_start(struct pusher *pusher, const char *url, struct sprof_strings labels,
                 const char *output);

/* Hands over a finished recording. Never blocks. `pusher` is a struct pusher. Returns how many of
 * the latest files it has yet to read. */
uint32_t pusher_add(void *pusher, const char *path);

/* Waits until it has sent what it can. */
void pusher_finish(struct pusher *pusher);

#endif
