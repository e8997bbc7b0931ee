#include "top/held_output.h"

#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "message.h"
#include "support/temporary.h"
#include "support/units.h"
#include "top/thread.h"

enum {
    MAX_HELD_SIZE = 1 << 20,
    LOOK_INTERVAL_MS = 50,
    STANDARD_COUNT = 3
};

static bool open_file(struct held_output *held, struct sprof_error *error)
{
    const char *folder = sprof_temporary_folder();
    char *path;
    if (asprintf(&path, "%s/sprof-top-XXXXXX", folder) < 0)
        return sprof_out_of_memory(error);
    held->fd = mkostemp(path, O_APPEND | O_CLOEXEC);
    held->is_open = held->fd >= 0;
    if (held->is_open)
        unlink(path);
    else
        sprof_error_set(error, "cannot keep the command's output in %s: %m; set TMPDIR", folder);
    free(path);
    return held->is_open;
}

/* `*saved` gets a copy of the terminal, if that is what `fd` was. */
static bool divert(int fd, int output_fd, int *saved)
{
    if (!isatty(fd))
        return true;
    *saved = fcntl(fd, F_DUPFD_CLOEXEC, STANDARD_COUNT);
    if (*saved < 0)
        return false;
    if (fd != STDIN_FILENO)
        return dup2(output_fd, fd) >= 0;
    int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    if (nothing < 0)
        return false;
    bool diverted = dup2(nothing, fd) >= 0;
    close(nothing);
    return diverted;
}

struct sprof_recorder *new_recorder_off_screen(const struct sprof_record_options *options,
                                               struct held_output *held, struct sprof_error *error)
{
    if (!options->command)
        return sprof_recorder_new(options, error);
    int saved[STANDARD_COUNT] = {-1, -1, -1};
    bool ready = open_file(held, error);
    for (int fd = 0; ready && fd < STANDARD_COUNT; fd++)
        ready = divert(fd, held->fd, &saved[fd]) ||
                sprof_fail(error, "cannot keep the command off the screen: %m");
    struct sprof_recorder *recorder = ready ? sprof_recorder_new(options, error) : NULL;
    for (int fd = 0; fd < STANDARD_COUNT; fd++) {
        if (saved[fd] >= 0) {
            dup2(saved[fd], fd);
            close(saved[fd]);
        }
    }
    return recorder;
}

static void discard_before(struct held_output *held, off_t start)
{
    held->start = start;
    fallocate(held->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, start);
}

static void show_up_to(struct held_output *held, off_t end)
{
    if (held->dropped > 0)
        notice("%s of the command's output is left out here; redirect it to keep it all",
               sprof_format_size((uint64_t)held->dropped).text);
    held->dropped = 0;
    char bytes[BUFSIZ];
    for (ssize_t size; held->start < end; held->start += size) {
        size = pread(held->fd, bytes, sizeof(bytes), held->start);
        if (size <= 0)
            break;
        fwrite(bytes, 1, (size_t)size, stdout);
    }
    fflush(stdout);
    discard_before(held, held->start);
}

static void look(struct held_output *held, bool shows)
{
    struct stat status;
    if (fstat(held->fd, &status) != 0)
        return;
    /* A script's >/dev/stderr empties the file. */
    if (status.st_size < held->start)
        held->start = 0;
    off_t excess = status.st_size - held->start - MAX_HELD_SIZE;
    if (excess > 0) {
        held->dropped += excess;
        discard_before(held, held->start + excess);
    }
    if (shows && status.st_size > held->start)
        show_up_to(held, status.st_size);
}

static void *keep(void *context)
{
    struct held_output *held = context;
    while (!held->is_closing) {
        look(held, held->is_released);
        poll(NULL, 0, LOOK_INTERVAL_MS);
    }
    return NULL;
}

bool held_output_start(struct held_output *held, struct sprof_error *error)
{
    held->is_started = held->is_open && start_thread(&held->thread, keep, held, error);
    return held->is_started || !held->is_open;
}

void held_output_release(struct held_output *held)
{
    held->is_released = true;
}

void held_output_close(struct held_output *held)
{
    held->is_closing = true;
    if (held->is_started)
        pthread_join(held->thread, NULL);
    if (held->is_open) {
        look(held, true);
        close(held->fd);
    }
    held->is_started = held->is_open = false;
}
