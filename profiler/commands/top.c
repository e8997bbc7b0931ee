#include <sys/wait.h>

#include "commands.h"
#include "message.h"
#include "record/descriptors.h"
#include "record/signals.h"
#include "top/held_output.h"
#include "top/lines.h"
#include "top/options.h"
#include "top/sampler.h"
#include "top/session.h"

static struct line describe_target(const struct sprof_record_options *options)
{
    struct line line = {0};
    if (options->cgroup)
        line_add(&line, "cgroup %s ", options->cgroup);
    else if (options->all_processes || options->cpus)
        line_add(&line, "all processes ");
    if (options->cpus)
        line_add(&line, "on CPUs %s ", options->cpus);
    for (size_t i = 0; i < options->id_count; i++) {
        const char *kind = options->ids_are_threads ? "tid " : "pid ";
        line_add(&line, "%s%d", i == 0 ? kind : ",", options->ids[i]);
    }
    for (char *const *word = options->command; word && *word; word++)
        line_add(&line, "%s ", *word);
    return line;
}

static bool watch(struct session *session, struct sprof_recorder *recorder,
                  struct sprof_error *error)
{
    struct sampler sampler;
    if (!sampler_start(&sampler, recorder, error))
        return false;
    session->ended_fd = sampler.ended_fd;
    bool shown = session_run(session, error);
    return sampler_stop(&sampler, error) && shown;
}

static bool is_running(pid_t command)
{
    siginfo_t ended = {0};
    return command != 0 && waitid(P_PID, (id_t)command, &ended, WEXITED | WNOHANG | WNOWAIT) == 0 &&
           ended.si_pid == 0;
}

static int run_recorder(struct session *session, struct sprof_recorder *recorder,
                        struct held_output *held)
{
    struct sprof_error error;
    if (!analyst_start(session->analyst, &error) || !sprof_recorder_start(recorder, &error)) {
        notice("%s", error.message);
        return sprof_recorder_exec_failed(recorder) ? SPROF_EXIT_NOT_STARTED : EXIT_FAILURE;
    }
    bool watched = watch(session, recorder, &error);

    pid_t command = sprof_recorder_command_pid(recorder);
    bool runs_on = is_running(command);
    if (!runs_on)
        held_output_close(held);
    struct sprof_live_query query = view_query(&session->view);
    if (!watched)
        notice("%s", error.message);
    else if (session->has_ended && session->view.table)
        print_functions(session->view.table, &query, session->screen.width);
    view_set_table(&session->view, NULL);
    if (runs_on && !stop_is_requested(session->signal_fd))
        notice("sampling has stopped; the command (pid %d) runs on, and Ctrl-C ends it", command);
    held_output_release(held);
    int exit_status = command != 0 ? await_command(command, session->signal_fd) : EXIT_SUCCESS;
    return watched ? exit_status : EXIT_FAILURE;
}

static int launch(struct session *session, const struct sprof_record_options *options)
{
    struct sprof_error error;
    struct held_output held = {0};
    struct sprof_recorder *recorder = new_recorder_off_screen(options, &held, &error);
    int exit_status = recorder ? 0 : failure("%s", error.message);
    if (recorder) {
        session->signal_fd = catch_stop_signals();
        exit_status = session->signal_fd >= 0 ? run_recorder(session, recorder, &held)
                                              : failure("cannot catch signals: %m");
    }
    held_output_close(&held);
    sprof_recorder_free(recorder);
    return exit_status;
}

static int top(struct top_arguments *arguments)
{
    struct sprof_error error;
    if (!screen_check(&error))
        return failure("%s", error.message);
    occupy_standard_descriptors();
    struct sprof_record_options *options = &arguments->sampling.options;
    struct line target = describe_target(options);
    struct session session = {
        .analyst = analyst_new(&arguments->names.input, arguments->window_ns, &error),
        .refresh_ns = arguments->refresh_ns,
        .view = {.target = target.text,
                 .has_waits = options->wall,
                 .pages[0].view = options->wall ? SPROF_LIVE_WAITS : SPROF_LIVE_FUNCTIONS}};
    if (!session.analyst)
        return failure("%s", error.message);
    options->listener = analyst_listener(session.analyst);
    int exit_status = launch(&session, options);
    analyst_free(session.analyst);
    return exit_status;
}

static int run(int argc, char **argv)
{
    static struct top_arguments arguments; /* the analyst may still be busy at the exit */
    int exit_status = parse_top_arguments(argc, argv, &arguments);
    if (exit_status == 0 && arguments.sampling.help)
        print_top_help();
    else if (exit_status == 0)
        exit_status = top(&arguments);
    clear_record_arguments(&arguments.sampling);
    return exit_status;
}

const struct command top_command = {"top", "show the hottest functions live", run};
