#include "record/signals.h"

#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    EXIT_SIGNAL_BASE = 128
};

static sigset_t stop_signals(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGQUIT);
    /* Under nohup a hang-up is no reason to stop. */
    struct sigaction hang_up;
    if (sigaction(SIGHUP, NULL, &hang_up) == 0 && hang_up.sa_handler != SIG_IGN)
        sigaddset(&signals, SIGHUP);
    return signals;
}

int open_stop_signals(void)
{
    sigset_t signals = stop_signals();
    return signalfd(-1, &signals, SFD_CLOEXEC);
}

int catch_stop_signals(void)
{
    /* These two become write errors, with a message. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    /* If it came ignored, the command's status would be thrown away. */
    signal(SIGCHLD, SIG_DFL);
    sigset_t signals = stop_signals();
    sigprocmask(SIG_BLOCK, &signals, NULL);
    /* Blocked before the recorder starts a thread, which would otherwise swallow it. */
    sigset_t child;
    sigemptyset(&child);
    sigaddset(&child, SIGCHLD);
    sigprocmask(SIG_BLOCK, &child, NULL);
    return open_stop_signals();
}

bool stop_is_requested(int signal_fd)
{
    struct pollfd watch = {.fd = signal_fd, .events = POLLIN};
    return poll(&watch, 1, 0) > 0;
}

void pass_on_signal(pid_t pid, int signal_fd)
{
    struct signalfd_siginfo received;
    /* What the terminal sends has reached the command already. */
    if (read(signal_fd, &received, sizeof(received)) == sizeof(received) &&
        received.ssi_signo != SIGCHLD && received.ssi_code != SI_KERNEL)
        kill(pid, (int)received.ssi_signo);
}

int await_command(pid_t pid, int signal_fd)
{
    sigset_t signals = stop_signals();
    sigaddset(&signals, SIGCHLD);
    signalfd(signal_fd, &signals, 0);
    int status;
    pid_t ended;
    while ((ended = waitpid(pid, &status, WNOHANG)) == 0)
        pass_on_signal(pid, signal_fd);
    if (ended < 0)
        return EXIT_FAILURE;
    return WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_SIGNAL_BASE + WTERMSIG(status);
}
