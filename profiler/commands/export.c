#include <string.h>
#include <unistd.h>

#include "commands.h"
#include "input_options.h"
#include "message.h"
#include "sprof/export.h"

enum {
    OPTION_FORMAT = FIRST_COMMAND_OPTION,
    OPTION_ROOT
};

static const struct option long_options[] = {
    {"format", required_argument, NULL, OPTION_FORMAT},
    {"root", required_argument, NULL, OPTION_ROOT},
    {"output", required_argument, NULL, 'o'},
    {0},
};

static const char usage[] =
    "Usage: sprof export [--format FORMAT] [-o FILE] [OPTION...] [FILE...]\n\n"
    "Writes a profile for another tool. Several files merge.\n"
    "\nWhat to write:\n"
    "      --format folded       one line for each stack, for flame graphs\n"
    "      --format pprof        every event, for go tool pprof and Pyroscope\n"
    "      --format callgrind    every event by line and instruction, for KCachegrind\n"
    "      --format perf-script  branch history for llvm-profgen, or else stacks\n"
    "                            for Firefox Profiler and speedscope\n"
    "      --format bolt         branch history for perf2bolt --pa\n"
    "      --format html         one page for a browser: flame graph, tables, source\n"
    "  -o, --output FILE         default: standard output. A name in .html, .folded,\n"
    "                            .pprof, .pb.gz or .callgrind needs no --format\n"
    "      --root ROOT           start each folded stack with its command, process\n"
    "                            or thread\n"
    "  -e, --event NAME          the event to write (default: the first)\n";

static const char examples[] =
    "  sprof export -o profile.html\n"
    "  sprof export --format folded | flamegraph.pl > flames.svg\n"
    "  sprof export --format folded --thread worker -o worker.folded monday.data\n";

static int take_option(void *context, int option, const char *value)
{
    struct sprof_export_options *options = context;
    if (option == OPTION_FORMAT)
        options->format = value;
    else if (option == OPTION_ROOT)
        options->root = value;
    else
        options->path = strcmp(value, "-") == 0 ? NULL : value;
    return KEEP_GOING;
}

static int export_profile(const struct sprof_input *input,
                          const struct sprof_export_options *options)
{
    struct sprof_error error;
    if (!sprof_export_check(options, &error))
        return usage_error("export", "%s", error.message);
    return sprof_export(input, options, stdout, &error) ? EXIT_SUCCESS
                                                        : failure("%s", error.message);
}

static int run_export(int argc, char **argv)
{
    static const struct reading_command command = {"export", usage,        examples,
                                                   "o:",     long_options, take_option};
    struct sprof_export_options options = {.out_is_terminal = isatty(STDOUT_FILENO)};
    struct input_options shared;
    int status = parse_input_options(&shared, &command, &options, argc, argv);
    if (status == KEEP_GOING)
        status = export_profile(&shared.input, &options);
    clear_input_options(&shared);
    return status;
}

const struct command export_command = {"export", "write a recording in another tool's format",
                                       run_export};
