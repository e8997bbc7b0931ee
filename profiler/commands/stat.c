#include <unistd.h>

#include "commands.h"
#include "message.h"
#include "record/descriptors.h"
#include "record/signals.h"
#include "stat/inheritance.h"
#include "stat/options.h"

struct stat_session {
    const struct stat_arguments *arguments;
    struct sprof_stat *stat;
    int signal_fd;
    pid_t command; /* of the last run, until it is waited for; or 0 */
    bool is_interrupted;
};

static bool add_interval(const struct stat_session *session, const struct sprof_counts *counts,
                         struct sprof_error *error)
{
    if (!counts)
        return sprof_out_of_memory(error);
    return session->arguments->interval_ns == 0 ||
           sprof_stat_add_interval(session->stat, counts, error);
}

static bool count_until_stopped(struct stat_session *session, struct sprof_counting *counting,
                                struct sprof_error *error)
{
    uint64_t interval_ns = session->arguments->interval_ns;
    uint64_t due_ns = interval_ns != 0 ? interval_ns : UINT64_MAX;
    while (sprof_counting_wait(counting, session->signal_fd, due_ns) &&
           !stop_is_requested(session->signal_fd) && interval_ns != 0) {
        const struct sprof_counts *counts = sprof_counting_read(counting);
        if (!add_interval(session, counts, error))
            return false;
        due_ns = (counts->elapsed_ns / interval_ns + 1) * interval_ns;
    }
    session->is_interrupted = stop_is_requested(session->signal_fd);
    const struct sprof_counts *counts = sprof_counting_finish(counting, session->is_interrupted);
    return add_interval(session, counts, error) &&
           sprof_stat_add_run(session->stat, sprof_counting_run(counting), counts, error);
}

/* Returns 0, or the exit status after a message. */
static int run_once(struct stat_session *session)
{
    struct sprof_error error;
    struct sprof_counting *counting = sprof_counting_new(&session->arguments->counting, &error);
    if (!counting)
        return failure("%s", error.message);
    bool started = sprof_counting_start(counting, &error);
    if (started)
        session->command = sprof_counting_command_pid(counting);
    int status = 0;
    if (!started || !count_until_stopped(session, counting, &error)) {
        notice("%s", error.message);
        status = sprof_counting_exec_failed(counting) ? SPROF_EXIT_NOT_STARTED : EXIT_FAILURE;
    }
    sprof_counting_free(counting);
    return status;
}

static int await_last_command(struct stat_session *session)
{
    if (session->command == 0)
        return EXIT_SUCCESS;
    /* A descriptor of its own, since the wait makes it take SIGCHLD too. */
    int signal_fd = open_stop_signals();
    int status = await_command(session->command, signal_fd >= 0 ? signal_fd : session->signal_fd);
    if (signal_fd >= 0)
        close(signal_fd);
    session->command = 0;
    return status;
}

static void print_note(const char *note)
{
    notice("%s", note);
}

static int count(const struct stat_arguments *arguments)
{
    occupy_standard_descriptors();
    if (!freeze_inheritance())
        return failure("out of memory");
    struct sprof_error error;
    struct stat_session session = {arguments, sprof_stat_new(&arguments->printing, &error), -1, 0,
                                   false};
    if (!session.stat)
        return failure("%s", error.message);
    session.signal_fd = catch_stop_signals();
    int status = session.signal_fd >= 0 ? run_once(&session) : failure("cannot catch signals: %m");
    for (uint64_t done = 1; status == 0 && !session.is_interrupted && done < arguments->runs;
         done++) {
        status = await_last_command(&session);
        if (status == 0)
            status = run_once(&session);
    }
    if (!sprof_stat_finish(session.stat, print_note, &error))
        status = failure("%s", error.message);
    int command_status = await_last_command(&session);
    return status != 0 ? status : command_status;
}

static int run(int argc, char **argv)
{
    struct stat_arguments arguments;
    int exit_status = parse_stat_arguments(argc, argv, &arguments);
    if (exit_status == 0 && arguments.shared.help)
        print_stat_help();
    else if (exit_status == 0)
        exit_status = count(&arguments);
    clear_record_arguments(&arguments.shared);
    return exit_status;
}

const struct command stat_command = {"stat", "count events of a command or running processes", run};
