#include "commands.h"
#include "input_options.h"
#include "message.h"
#include "sprof/export.h"

static const char usage[] =
    "Usage: sprof script [OPTION...] [FILE...]\n\n"
    "Prints each sample with its stack, as perf script does. For branch history, use\n"
    "sprof export --format perf-script.\n"
    "\nWhat to print:\n"
    "  -e, --event NAME          the event to print (default: the first)\n";

static const char examples[] = "  sprof script | stackcollapse-perf.pl\n"
                               "  sprof script --time 12:03:10 --comms worker\n";

static int run_script(int argc, char **argv)
{
    static const struct option no_options[] = {{0}};
    static const struct reading_command command = {"script", usage, examples, "", no_options, NULL};
    static const struct sprof_export_options options = {.format = "perf-script",
                                                        .leaves_out_history = true};
    struct input_options shared;
    struct sprof_error error;
    int status = parse_input_options(&shared, &command, NULL, argc, argv);
    if (status == KEEP_GOING)
        status = sprof_export(&shared.input, &options, stdout, &error)
                     ? EXIT_SUCCESS
                     : failure("%s", error.message);
    clear_input_options(&shared);
    return status;
}

const struct command script_command = {"script", "print each sample, as perf script does",
                                       run_script};
