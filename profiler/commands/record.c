#include <string.h>

#include "commands.h"
#include "message.h"
#include "record/descriptors.h"
#include "record/options.h"
#include "record/signals.h"
#include "record/status.h"
#include "record/watchdog.h"
#include "sprof/output.h"

static bool record_until_stopped(struct sprof_recorder *recorder, int signal_fd,
                                 struct status *status, struct sprof_error *error)
{
    while (!sprof_recorder_progress(recorder).done && !stop_is_requested(signal_fd)) {
        status_update(status);
        if (!sprof_recorder_step(recorder, signal_fd, error)) {
            sprof_recorder_abandon(recorder);
            return false;
        }
    }
    if (stop_is_requested(signal_fd))
        sprof_recorder_interrupt(recorder);
    return sprof_recorder_finish(recorder, error);
}

static int start_pushing(struct record_arguments *arguments)
{
    struct sprof_strings labels = {arguments->labels.items, arguments->labels.count};
    return arguments->push_url ? pusher_start(&arguments->pusher, arguments->push_url, labels,
                                              arguments->options.output)
                               : 0;
}

static int run_recorder(struct sprof_recorder *recorder, struct record_arguments *arguments,
                        int signal_fd)
{
    pid_t command = sprof_recorder_command_pid(recorder);
    if (!watchdog_start(command))
        return failure("cannot start a thread: %m");
    struct sprof_error error;
    if (!sprof_recorder_start(recorder, &error)) {
        notice("%s", error.message);
        watchdog_dismiss();
        return sprof_recorder_exec_failed(recorder) ? SPROF_EXIT_NOT_STARTED : EXIT_FAILURE;
    }
    struct status status = status_new(recorder, arguments->quiet);
    bool recorded = record_until_stopped(recorder, signal_fd, &status, &error);
    status_erase_line(&status);
    if (recorded)
        status_close(&status, &arguments->options);
    else
        notice("%s", error.message);
    watchdog_dismiss();
    pusher_finish(&arguments->pusher);

    int exit_status = command != 0 ? await_command(command, signal_fd) : EXIT_SUCCESS;
    return recorded ? exit_status : EXIT_FAILURE;
}

/* The new recording takes the old one's name just as the command starts. */
static const char *find_displaced_argument(const struct sprof_record_options *options)
{
    for (size_t i = 0; !options->rotate_ns && options->command && options->command[i]; i++) {
        const char *word = options->command[i];
        const char *value = strchr(word, '=');
        if (sprof_output_fate_of(options->output, word) != SPROF_FATE_UNTOUCHED)
            return word;
        if (value && sprof_output_fate_of(options->output, value + 1) != SPROF_FATE_UNTOUCHED)
            return value + 1;
    }
    return NULL;
}

static int record(struct record_arguments *arguments)
{
    const char *displaced = find_displaced_argument(&arguments->options);
    if (displaced)
        return failure("the command names %s, which this recording would replace: name another "
                       "file with -o",
                       displaced);
    occupy_standard_descriptors();
    struct sprof_error error;
    struct sprof_recorder *recorder = sprof_recorder_new(&arguments->options, &error);
    if (!recorder)
        return failure("%s", error.message);
    int signal_fd = catch_stop_signals();
    int exit_status =
        signal_fd >= 0 ? start_pushing(arguments) : failure("cannot catch signals: %m");
    if (exit_status == 0)
        exit_status = run_recorder(recorder, arguments, signal_fd);
    pusher_finish(&arguments->pusher);
    sprof_recorder_free(recorder);
    return exit_status;
}

static int run(int argc, char **argv)
{
    struct record_arguments arguments;
    int exit_status = parse_record_arguments(argc, argv, &arguments);
    if (exit_status == 0 && arguments.help)
        print_record_help();
    else if (exit_status == 0)
        exit_status = record(&arguments);
    clear_record_arguments(&arguments);
    return exit_status;
}

const struct command record_command = {"record", "sample a command or running processes", run};
