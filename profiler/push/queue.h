/* Request bodies that wait on disk, one to a file, in a private folder of bounded size. One thread
 * may add while another takes. */
#ifndef SPROF_PROFILER_PUSH_QUEUE_H
#define SPROF_PROFILER_PUSH_QUEUE_H

#include <limits.h>
#include <stdint.h>

#include "sprof/error.h"

struct queue {
    const char *path;
    int folder_fd;
    uint64_t size_limit;
};

struct queued {
    char name[NAME_MAX + 1];
};

/* Creates the folder if need be, and locks it. */
bool queue_open(struct queue *queue, const char *path, uint64_t size_limit,
                struct sprof_error *error);

/* Removes the folder if it is empty. */
void queue_close(struct queue *queue);

/* Drops the oldest bodies to make room, with a notice. */
bool queue_add(const struct queue *queue, const char *body, struct sprof_error *error);

/* Moves `entry` on to the next newer body, and returns that for the caller to free. A zeroed entry
 * comes before the oldest. NULL when there is none. */
char *queue_next(const struct queue *queue, struct queued *entry);
void queue_remove(const struct queue *queue, const struct queued *entry);

#endif
