#include <string.h>
#include <strings.h>

#include "commands.h"
#include "input_options.h"
#include "message.h"
#include "screen.h"
#include "sprof/report.h"
#include "support/units.h"

enum {
    OPTION_BY = FIRST_COMMAND_OPTION,
    OPTION_FORMAT,
    OPTION_TOP,
    OPTION_ORDER,
    OPTION_TREE,
    OPTION_CALLERS,
    OPTION_CALLEES,
};

static const struct option long_options[] = {
    {"by", required_argument, NULL, OPTION_BY},
    {"format", required_argument, NULL, OPTION_FORMAT},
    {"top", required_argument, NULL, OPTION_TOP},
    {"order", required_argument, NULL, OPTION_ORDER},
    {"tree", no_argument, NULL, OPTION_TREE},
    {"callers", required_argument, NULL, OPTION_CALLERS},
    {"callees", required_argument, NULL, OPTION_CALLEES},
    {0},
};

static const char usage[] =
    "Usage: sprof report [OPTION...] [FILE...]\n\n"
    "Shows where the samples fell. With no options: how far the profile can be\n"
    "trusted, the top functions and the top lines. Several files merge.\n"
    "\nWhat to show:\n"
    "      --by VIEW             function, line, block, instruction, file, module,\n"
    "                            thread, process or cpu; with branch history, also\n"
    "                            branch or path\n"
    "      --tree                the call tree, from the roots down\n"
    "      --callers FUNCTION    what calls it\n"
    "      --callees FUNCTION    what it calls\n"
    "      --format FORMAT       text (the default), csv or json\n"
    "      --top N|all           how many rows\n"
    "      --order self|total    sort by samples in a row's own code, or below it too\n"
    "  -e, --event NAME          sort by this event (default: the first)\n";

static const char examples[] = "  sprof report\n"
                               "  sprof report --by line --focus '^parse' --top 10\n"
                               "  sprof report --callers malloc\n"
                               "  sprof report --format json --time 5,10 monday.data\n";

static int take_top(struct sprof_report_options *options, const char *value)
{
    uint64_t top = 0;
    if (strcasecmp(value, "all") != 0 && !sprof_parse_count(value, &top))
        return usage_error("report", "--top takes a number or \"all\", not \"%s\"", value);
    options->top = top ? top : SPROF_ALL_ROWS;
    return KEEP_GOING;
}

static int take_option(void *context, int option, const char *value)
{
    struct sprof_report_options *options = context;
    switch (option) {
    case OPTION_BY:
        options->by = value;
        break;
    case OPTION_FORMAT:
        options->format = value;
        break;
    case OPTION_ORDER:
        options->order = value;
        break;
    case OPTION_TREE:
        options->tree = true;
        break;
    case OPTION_CALLERS:
        options->callers = value;
        break;
    case OPTION_CALLEES:
        options->callees = value;
        break;
    default:
        return take_top(options, value);
    }
    return KEEP_GOING;
}

static int report(const struct sprof_input *input, struct sprof_report_options *options)
{
    struct sprof_error error;
    if (!sprof_report_check(options, &error))
        return usage_error("report", "%s", error.message);
    struct screen screen = measure_screen();
    options->width = screen.width;
    options->height = screen.height;
    options->colour = screen.colour;
    return sprof_report(input, options, stdout, &error) ? EXIT_SUCCESS
                                                        : failure("%s", error.message);
}

static int run_report(int argc, char **argv)
{
    static const struct reading_command command = {"report", usage,        examples,
                                                   "",       long_options, take_option};
    struct sprof_report_options options = {.size = sizeof(options)};
    struct input_options shared;
    int status = parse_input_options(&shared, &command, &options, argc, argv);
    if (status == KEEP_GOING)
        status = report(&shared.input, &options);
    clear_input_options(&shared);
    return status;
}

const struct command report_command = {"report", "show where a recording's samples fell",
                                       run_report};
