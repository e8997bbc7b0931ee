#include "harness/program.h"

#include <check.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/vec.h"

enum {
    POLL_US = 5000,
    EXIT_NOT_STARTED = 127,
    EXIT_SIGNAL_BASE = 128
};

void *keep(void *memory)
{
    static SPROF_VEC(void *) kept;
    ck_assert_ptr_nonnull(memory);
    ck_assert(sprof_vec_push(&kept, memory));
    return memory;
}

static int new_capture(void)
{
    int fd = memfd_create("output", MFD_CLOEXEC);
    ck_assert_int_ge(fd, 0);
    ck_assert_int_eq(fcntl(fd, F_SETFL, O_APPEND), 0);
    return fd;
}

static char *read_capture(int fd)
{
    struct stat status;
    ck_assert_int_eq(fstat(fd, &status), 0);
    char *text = calloc(1, status.st_size + 1);
    ck_assert_ptr_nonnull(text);
    ck_assert_int_eq(pread(fd, text, status.st_size, 0), status.st_size);
    return text;
}

struct child start_program(const char *const argv[], void (*prepare)(void))
{
    struct child child = {.out_fd = new_capture(), .err_fd = new_capture()};
    child.pid = fork();
    ck_assert_int_ge(child.pid, 0);
    if (child.pid == 0) {
        dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
        dup2(child.out_fd, STDOUT_FILENO);
        dup2(child.err_fd, STDERR_FILENO);
        if (prepare)
            prepare();
        /* After `prepare`, because a change of user clears it. */
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        execvp(argv[0], (char *const *)argv);
        perror(argv[0]);
        _exit(EXIT_NOT_STARTED);
    }
    return child;
}

static bool has_written(int fd, const char *text)
{
    char *output = read_capture(fd);
    bool found = strstr(output, text) != NULL;
    free(output);
    return found;
}

void await_output(const struct child *child, const char *text)
{
    for (;;) {
        siginfo_t ended = {0};
        waitid(P_PID, child->pid, &ended, WEXITED | WNOHANG | WNOWAIT);
        if (has_written(child->out_fd, text) || has_written(child->err_fd, text))
            return;
        ck_assert_msg(ended.si_pid == 0, "ended without writing \"%s\": %.2000s", text,
                      (char *)keep(read_capture(child->err_fd)));
        usleep(POLL_US);
    }
}

struct outcome finish_program(struct child *child)
{
    int status;
    ck_assert_int_eq(waitpid(child->pid, &status, 0), child->pid);
    struct outcome outcome = {WIFEXITED(status) ? WEXITSTATUS(status)
                                                : EXIT_SIGNAL_BASE + WTERMSIG(status),
                              keep(read_capture(child->out_fd)), keep(read_capture(child->err_fd))};
    close(child->out_fd);
    close(child->err_fd);
    return outcome;
}

struct outcome run_program(const char *const argv[])
{
    struct child child = start_program(argv, NULL);
    return finish_program(&child);
}

struct outcome run_ok(const char *const argv[])
{
    struct outcome outcome = run_program(argv);
    ck_assert_msg(outcome.status == 0, "%s %s exited with %d: %.2000s", argv[0],
                  argv[1] ? argv[1] : "", outcome.status, outcome.err);
    return outcome;
}

json_t *run_json(const char *const argv[])
{
    json_error_t error;
    json_t *json = json_loads(run_ok(argv).out, 0, &error);
    ck_assert_msg(json != NULL, "not JSON, line %d: %s", error.line, error.text);
    return keep(json);
}

double number_at(const json_t *json, const char *path)
{
    char *rest = keep(strdup(path));
    for (char *step; json && (step = strsep(&rest, "/")) != NULL;)
        json = json_is_array(json) ? json_array_get(json, strtoul(step, NULL, 10))
                                   : json_object_get(json, step);
    ck_assert_msg(json_is_number(json), "no number at %s", path);
    return json_number_value(json);
}

json_t *row_with(const json_t *report, const char *field, const char *text)
{
    const json_t *rows = json_object_get(report, "rows");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *row = json_array_get(rows, i);
        const char *value = json_string_value(json_object_get(row, field));
        if (value && strcmp(value, text) == 0)
            return row;
    }
    return NULL;
}
