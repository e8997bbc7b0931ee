#include "push/queue.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "message.h"
#include "support/clock.h"
#include "support/draft.h"
#include "support/file.h"
#include "support/units.h"

bool queue_open(struct queue *queue, const char *path, uint64_t size_limit,
                struct sprof_error *error)
{
    if (mkdir(path, S_IRWXU) != 0 && errno != EEXIST)
        return sprof_fail(error, "cannot create %s: %m", path);
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0)
        return sprof_fail(error, "cannot open %s: %m", path);
    struct stat status;
    if (fstat(fd, &status) != 0 || status.st_uid != geteuid() ||
        (status.st_mode & (S_IWGRP | S_IWOTH))) {
        sprof_error_set(error, "%s cannot hold the queue, because other users can write to it",
                        path);
    } else if (flock(fd, LOCK_EX | LOCK_NB) != 0) {
        sprof_error_set(error, "%s is the queue of another sprof: record to another file", path);
    } else {
        *queue = (struct queue){path, fd, size_limit};
        return true;
    }
    close(fd);
    return false;
}

void queue_close(struct queue *queue)
{
    rmdir(queue->path);
    close(queue->folder_fd);
}

static int is_body(const struct dirent *entry)
{
    return fnmatch("[0-9]*.sprof-push", entry->d_name, 0) == 0;
}

/* Oldest first. */
static int list_bodies(const struct queue *queue, struct dirent ***entries)
{
    *entries = NULL;
    return scandirat(queue->folder_fd, ".", entries, is_body, alphasort);
}

static void make_room(const struct queue *queue, uint64_t size)
{
    struct dirent **entries;
    int dropped = 0;
    for (int i = list_bodies(queue, &entries) - 1; i >= 0; i--) {
        struct stat status;
        if (fstatat(queue->folder_fd, entries[i]->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0)
            size += (uint64_t)status.st_size;
        if (size > queue->size_limit)
            dropped += unlinkat(queue->folder_fd, entries[i]->d_name, 0) == 0;
        free(entries[i]);
    }
    free((void *)entries);
    if (dropped > 0)
        notice("%s is full at %s: dropped the oldest %d unsent", queue->path,
               sprof_format_size(queue->size_limit).text, dropped);
}

bool queue_add(const struct queue *queue, const char *body, struct sprof_error *error)
{
    size_t size = strlen(body);
    if (size > queue->size_limit)
        return sprof_fail(error, "a profile of %s does not fit in %s", sprof_format_size(size).text,
                          queue->path);
    make_room(queue, size);
    struct queued entry;
    snprintf(entry.name, sizeof(entry.name), "%020" PRIu64 ".sprof-push",
             sprof_clock_ns(CLOCK_REALTIME));
    struct sprof_draft draft;
    bool added = sprof_draft_open(&draft, queue->folder_fd, NULL) &&
                 sprof_write_all(draft.fd, body, size) &&
                 sprof_draft_publish(&draft, entry.name, NULL);
    if (!added)
        sprof_error_set(error, "cannot write to %s: %m", queue->path);
    sprof_draft_close(&draft);
    return added;
}

char *queue_next(const struct queue *queue, struct queued *entry)
{
    struct dirent **entries;
    char *body = NULL;
    for (int i = 0, count = list_bodies(queue, &entries); i < count; i++) {
        if (!body && strcmp(entries[i]->d_name, entry->name) > 0) {
            char path[sizeof("/proc/self/fd/2147483647/") + NAME_MAX];
            snprintf(entry->name, sizeof(entry->name), "%s", entries[i]->d_name);
            snprintf(path, sizeof(path), "/proc/self/fd/%d/%s", queue->folder_fd, entry->name);
            body = sprof_read_file(path, queue->size_limit, NULL);
        }
        free(entries[i]);
    }
    free((void *)entries);
    return body;
}

void queue_remove(const struct queue *queue, const struct queued *entry)
{
    unlinkat(queue->folder_fd, entry->name, 0);
}
