#include "top/held_output.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "support/file.h"
#include "support/temporary.h"
#include "top/holder.h"

enum {
    STANDARD_COUNT = 3
};

/* Returns the end of the pipe that the command writes to, or -1. */
static int fork_holder(struct held_output *held, struct sprof_draft file, struct sprof_error *error)
{
    int output[2] = {-1, -1};
    int control[2] = {-1, -1};
    bool is_wired = pipe2(output, O_CLOEXEC) == 0 &&
                    socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, control) == 0;
    pid_t pid = is_wired ? fork() : -1;
    if (pid == 0) {
        close(output[1]);
        close(control[1]);
        run_holder(output[0], control[0], file);
    }
    sprof_close_keeping_errno(output[0]);
    sprof_close_keeping_errno(control[0]);
    if (pid > 0) {
        *held = (struct held_output){.is_open = true, .control_fd = control[1]};
        return output[1];
    }
    sprof_error_set(error, "cannot keep the command off the screen: %m");
    sprof_close_keeping_errno(output[1]);
    sprof_close_keeping_errno(control[1]);
    return -1;
}

static int start_holder(struct held_output *held, struct sprof_error *error)
{
    const char *folder = sprof_temporary_folder();
    int folder_fd = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    int output_fd = -1;
    struct sprof_draft file;
    struct sprof_user user;
    if (folder_fd >= 0 &&
        sprof_draft_open(&file, folder_fd, sprof_sudo_user(&user) ? &user : NULL)) {
        output_fd = fork_holder(held, file, error);
        sprof_draft_close(&file);
    } else {
        sprof_error_set(error, "cannot keep the command's output in %s: %m; set TMPDIR", folder);
    }
    sprof_close_keeping_errno(folder_fd);
    return output_fd;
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
    int output_fd = start_holder(held, error);
    bool ready = output_fd >= 0;
    for (int fd = 0; ready && fd < STANDARD_COUNT; fd++)
        ready = divert(fd, output_fd, &saved[fd]) ||
                sprof_fail(error, "cannot keep the command off the screen: %m");
    struct sprof_recorder *recorder = ready ? sprof_recorder_new(options, error) : NULL;
    for (int fd = 0; fd < STANDARD_COUNT; fd++) {
        if (saved[fd] >= 0) {
            dup2(saved[fd], fd);
            close(saved[fd]);
        }
    }
    sprof_close_keeping_errno(output_fd);
    return recorder;
}

void held_output_release(struct held_output *held)
{
    char byte = 0;
    if (held->is_open && send(held->control_fd, &byte, 1, MSG_NOSIGNAL) == 1)
        TEMP_FAILURE_RETRY(recv(held->control_fd, &byte, 1, 0));
}

void held_output_close(struct held_output *held)
{
    held_output_release(held);
    if (held->is_open)
        close(held->control_fd);
    held->is_open = false;
}
