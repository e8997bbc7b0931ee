#include "top/holder.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "message.h"
#include "support/clock.h"
#include "support/file.h"
#include "support/temporary.h"
#include "support/units.h"

enum {
    MAX_SHOWN_SIZE = 1 << 20,
    COPY_STEP = 64 << 10
};

struct holder {
    int input_fd;            /* -1 once it has ended */
    int control_fd;          /* likewise */
    struct sprof_draft file; /* closed once it is shown */
    off_t size;
};

/* Whoever shares the terminal may have made it non-blocking. */
static void show(const char *bytes, size_t size)
{
    while (size > 0) {
        poll(&(struct pollfd){.fd = STDOUT_FILENO, .events = POLLOUT}, 1, -1);
        ssize_t written = write(STDOUT_FILENO, bytes, size);
        if (written < 0 && errno != EAGAIN)
            return;
        if (written > 0) {
            bytes += written;
            size -= (size_t)written;
        }
    }
}

static void release(struct holder *holder)
{
    if (holder->file.fd < 0)
        return;
    /* More than a terminal would keep is saved, and only its end is shown. */
    char name[NAME_MAX];
    (void)snprintf(name, sizeof(name), "sprof-top-%" PRIu64 ".log", sprof_clock_ns(CLOCK_REALTIME));
    bool is_saved = holder->size > MAX_SHOWN_SIZE && sprof_draft_publish(&holder->file, name, NULL);
    char bytes[COPY_STEP];
    ssize_t size;
    for (off_t at = is_saved ? holder->size - MAX_SHOWN_SIZE : 0;
         (size = pread(holder->file.fd, bytes, sizeof(bytes), at)) > 0; at += size)
        show(bytes, (size_t)size);
    if (is_saved)
        notice("that was the end of %s of output; all of it is in %s/%s",
               sprof_format_size((uint64_t)holder->size).text, sprof_temporary_folder(), name);
    sprof_draft_close(&holder->file);
}

/* The command may need the disk, so the file takes at most half of the room. */
static bool has_room(const struct holder *holder)
{
    struct statvfs disk;
    return fstatvfs(holder->file.fd, &disk) != 0 || disk.f_blocks == 0 ||
           disk.f_bavail * disk.f_frsize >= (uint64_t)holder->size;
}

/* Returns how much it took. What cannot be held spoils the screen, which is better than a loss. */
static ssize_t take_input(struct holder *holder)
{
    char bytes[COPY_STEP];
    ssize_t size = read(holder->input_fd, bytes, sizeof(bytes));
    if (size <= 0) {
        holder->input_fd = -1;
        return 0;
    }
    ssize_t held = 0;
    if (holder->file.fd >= 0 && has_room(holder))
        held = write(holder->file.fd, bytes, (size_t)size);
    held = held < 0 ? 0 : held;
    holder->size += held;
    if (held < size) {
        release(holder);
        show(bytes + held, (size_t)(size - held));
    }
    return size;
}

static void answer(struct holder *holder)
{
    char request;
    bool has_ended = recv(holder->control_fd, &request, 1, 0) <= 0;
    int waiting = 0;
    ioctl(holder->input_fd, FIONREAD, &waiting);
    while (waiting > 0 && holder->input_fd >= 0)
        waiting -= (int)take_input(holder);
    release(holder);
    if (has_ended)
        holder->control_fd = -1;
    else
        send(holder->control_fd, &request, 1, MSG_NOSIGNAL);
}

void run_holder(int input_fd, int control_fd, struct sprof_draft file)
{
    /* Its death would break the command's pipe, so nothing that is meant for sprof may reach it. */
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    prctl(PR_SET_NAME, "output-holder");
    close(STDIN_FILENO);

    struct holder holder = {.input_fd = input_fd, .control_fd = control_fd, .file = file};
    while (holder.input_fd >= 0 || holder.control_fd >= 0) {
        struct pollfd ready[] = {{.fd = holder.input_fd, .events = POLLIN},
                                 {.fd = holder.control_fd, .events = POLLIN}};
        poll(ready, 2, -1);
        if (ready[1].revents)
            answer(&holder);
        else if (ready[0].revents)
            take_input(&holder);
    }
    _exit(EXIT_SUCCESS);
}
