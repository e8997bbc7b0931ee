#include "sprof/annotate.h"
#include "commands.h"
#include "input_options.h"
#include "message.h"
#include "screen.h"

enum {
    OPTION_ALL = FIRST_COMMAND_OPTION
};

static const struct option long_options[] = {
    {"all", no_argument, NULL, OPTION_ALL},
    {0},
};

static const char usage[] =
    "Usage: sprof annotate [OPTION...] FUNCTION [FILE...]\n\n"
    "Shows a function's hot regions: its source and instructions, with the share of\n"
    "its samples on each. FUNCTION may be a part of a name. Several files merge.\n"
    "\nWhat to show:\n"
    "      --all                 every instruction\n"
    "  -e, --event NAME          order by this event, and prefer its branch history\n";

static const char examples[] = "  sprof annotate parse_header\n"
                               "  sprof annotate --all --thread worker 'Parser::next' monday.data\n"
                               "  sprof annotate libz.so.1+0x4a10\n";

static int take_option(void *context, int option, const char *value)
{
    (void)option;
    (void)value;
    struct sprof_annotate_options *options = context;
    options->all = true;
    return KEEP_GOING;
}

static int annotate(const struct input_options *shared, struct sprof_annotate_options *options)
{
    if (!shared->name || !*shared->name)
        return usage_error("annotate", "name a function: sprof report lists the hot ones");
    struct screen screen = measure_screen();
    options->function = shared->name;
    options->width = screen.width;
    options->colour = screen.colour;
    struct sprof_error error;
    return sprof_annotate(&shared->input, options, stdout, &error) ? EXIT_SUCCESS
                                                                   : failure("%s", error.message);
}

static int run_annotate(int argc, char **argv)
{
    static const struct reading_command command = {"annotate", usage,        examples,
                                                   "",         long_options, take_option};
    struct sprof_annotate_options options = {0};
    struct input_options shared;
    int status = parse_named_input_options(&shared, &command, &options, argc, argv);
    if (status == KEEP_GOING)
        status = annotate(&shared, &options);
    clear_input_options(&shared);
    return status;
}

const struct command annotate_command = {
    "annotate", "show a function's source and instructions with their samples", run_annotate};
