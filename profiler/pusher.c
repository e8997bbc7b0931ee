#include "pusher.h"

#include <errno.h>
#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "message.h"
#include "support/vec.h"

#define PROGRAM_NAME "sprof-push"

struct program {
    char path[PATH_MAX + sizeof(PROGRAM_NAME)];
};

static struct program find_program(void)
{
    struct program program = {""};
    char *slash =
        readlink("/proc/self/exe", program.path, PATH_MAX) > 0 ? strrchr(program.path, '/') : NULL;
    memcpy(slash ? slash + 1 : program.path, PROGRAM_NAME, sizeof(PROGRAM_NAME));
    return program;
}

static int not_started(const struct program *program, int cause)
{
    return failure("cannot run %s, which is installed with sprof: %s", program->path,
                   strerror(cause));
}

int pusher_exec(char **argv)
{
    struct program program = find_program();
    argv[0] = program.path;
    execv(program.path, argv);
    return not_started(&program, errno);
}

static int spawn(pid_t *pid, const char **argv, int input_fd)
{
    struct program program = find_program();
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    int cause = posix_spawn_file_actions_adddup2(&actions, input_fd, STDIN_FILENO);
    if (cause == 0)
        cause = posix_spawn(pid, program.path, &actions, NULL, (char *const *)argv, environ);
    posix_spawn_file_actions_destroy(&actions);
    return cause == 0 ? EXIT_SUCCESS : not_started(&program, cause);
}

static int wait_for(pid_t pid)
{
    int status = 0;
    while (waitpid(pid, &status, 0) < 0 && errno == EINTR)
        continue;
    return WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_FAILURE;
}

/* A first run only checks the options, so that a mistake is refused before anything is recorded. */
static int check_and_start(struct pusher *pusher, const char **argv)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return failure("cannot start pushing: %m");
    pid_t checker = 0;
    int status = spawn(&checker, argv, ends[0]);
    if (status == EXIT_SUCCESS)
        status = wait_for(checker);
    argv[1] = argv[0];
    if (status == EXIT_SUCCESS)
        status = spawn(&pusher->pid, argv + 1, ends[0]);
    close(ends[0]);
    pusher->fd = ends[1];
    if (status != EXIT_SUCCESS)
        close(ends[1]);
    return status;
}

int pusher_start(struct pusher *pusher, const char *url, struct sprof_strings labels,
                 const char *output)
{
    char queue[PATH_MAX + sizeof(".queue")];
    snprintf(queue, sizeof(queue), "%s.queue", output);
    SPROF_VEC(const char *) argv = {0};
    bool ok = sprof_vec_push(&argv, PROGRAM_NAME) && sprof_vec_push(&argv, "--check") &&
              sprof_vec_push(&argv, "--queue") && sprof_vec_push(&argv, queue);
    for (size_t i = 0; ok && i < labels.count; i++)
        ok = sprof_vec_push(&argv, "--label") && sprof_vec_push(&argv, labels.items[i]);
    ok = ok && sprof_vec_push(&argv, "--") && sprof_vec_push(&argv, url) &&
         sprof_vec_push(&argv, NULL);
    int status = ok ? check_and_start(pusher, argv.items) : failure("out of memory");
    sprof_vec_free(&argv);
    return status;
}

/* sprof-push answers with a byte for each file that it has read. */
static void count_receipts(struct pusher *pusher)
{
    char receipt;
    ssize_t size;
    while ((size = recv(pusher->fd, &receipt, 1, MSG_DONTWAIT)) > 0)
        pusher->unread--;
    if (size == 0)
        pusher->unread = 0;
}

uint32_t pusher_add(void *pusher, const char *path)
{
    struct pusher *running = pusher;
    if (running->pid <= 0)
        return 0;
    if (send(running->fd, path, strlen(path) + 1, MSG_DONTWAIT | MSG_NOSIGNAL) < 0)
        notice("%s is not pushed: " PROGRAM_NAME " has %s", path,
               errno == EAGAIN ? "fallen behind" : "ended");
    else
        running->unread++;
    count_receipts(running);
    return running->unread;
}

void pusher_finish(struct pusher *pusher)
{
    if (pusher->pid <= 0)
        return;
    close(pusher->fd);
    wait_for(pusher->pid);
    pusher->pid = 0;
}
