#include "target/launch.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "procfs/procfs.h"
#include "sprof/recorder.h"

/* They hold credentials. Not unsetenv(), whose lock another thread may have held at the fork. */
static void drop_push_settings(void)
{
    static const char prefix[] = "SPROF_PUSH_";
    if (!environ)
        return;
    char **kept = environ;
    for (char **entry = environ; *entry; entry++)
        if (strncmp(*entry, prefix, strlen(prefix)) != 0)
            *kept++ = *entry;
    *kept = NULL;
}

static _Noreturn void run_when_released(int gate_fd, char *const *command, bool stdout_to_stderr)
{
    char go;
    if (TEMP_FAILURE_RETRY(recv(gate_fd, &go, sizeof(go), 0)) == sizeof(go)) {
        if (stdout_to_stderr)
            dup2(STDERR_FILENO, STDOUT_FILENO);
        drop_push_settings();
        execvp(command[0], command);
        int error_number = errno;
        send(gate_fd, &error_number, sizeof(error_number), MSG_NOSIGNAL);
    }
    _exit(SPROF_EXIT_NOT_STARTED);
}

bool sprof_launch_hold(struct sprof_launch *launch, char *const *command, bool stdout_to_stderr,
                       int32_t tracer, struct sprof_error *error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return sprof_fail(error, "cannot start %s: %m", command[0]);
    pid_t pid = fork();
    if (pid == 0) {
        close(ends[0]);
        if (tracer != 0)
            prctl(PR_SET_PTRACER, (unsigned long)tracer);
        run_when_released(ends[1], command, stdout_to_stderr);
    }
    if (pid < 0) {
        sprof_error_set(error, "cannot start %s: %m", command[0]);
        close(ends[0]);
    } else {
        *launch = (struct sprof_launch){.pid = pid,
                                        .program = command[0],
                                        .gate_fd = ends[0],
                                        .exit_fd = sprof_open_pidfd(pid)};
    }
    close(ends[1]);
    return pid > 0;
}

bool sprof_launch_release(struct sprof_launch *launch, struct sprof_error *error)
{
    /* A successful exec closes the child's end without a word. */
    int error_number = 0;
    if (send(launch->gate_fd, "", 1, MSG_NOSIGNAL) < 0 ||
        TEMP_FAILURE_RETRY(recv(launch->gate_fd, &error_number, sizeof(error_number), 0)) < 0)
        error_number = errno;
    if (error_number != 0)
        return sprof_fail(error, "cannot run %s: %s", launch->program, strerror(error_number));
    close(launch->gate_fd);
    launch->gate_fd = -1;
    return true;
}

bool sprof_launch_has_ended(const struct sprof_launch *launch)
{
    /* A tracer hears of the end first, and passes it on a moment later. */
    bool is_due = poll(&(struct pollfd){.fd = launch->exit_fd, .events = POLLIN}, 1, 0) > 0;
    siginfo_t ended = {0};
    return waitid(P_PID, (id_t)launch->pid, &ended, WEXITED | WNOWAIT | (is_due ? 0 : WNOHANG)) !=
               0 ||
           ended.si_pid != 0;
}

enum sprof_ending_kind sprof_launch_ending(const struct sprof_launch *launch, int *code)
{
    siginfo_t ended = {0};
    if (waitid(P_PID, (id_t)launch->pid, &ended, WEXITED | WNOHANG | WNOWAIT) != 0 ||
        ended.si_pid == 0)
        return SPROF_ENDING_UNKNOWN;
    *code = ended.si_status;
    return ended.si_code == CLD_EXITED ? SPROF_ENDING_EXIT : SPROF_ENDING_SIGNAL;
}

bool sprof_launch_usage(const struct sprof_launch *launch, struct rusage *usage)
{
    /* libc's waitid lacks the last argument. */
    siginfo_t ended = {0};
    return syscall(SYS_waitid, P_PID, launch->pid, &ended, WEXITED | WNOHANG | WNOWAIT, usage) ==
               0 &&
           ended.si_pid != 0;
}

void sprof_launch_close(struct sprof_launch *launch)
{
    if (launch->pid == 0)
        return;
    if (launch->exit_fd >= 0)
        close(launch->exit_fd);
    if (launch->gate_fd >= 0) {
        close(launch->gate_fd);
        TEMP_FAILURE_RETRY(waitpid(launch->pid, NULL, 0));
    }
    *launch = (struct sprof_launch){0};
}
