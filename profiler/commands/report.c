#include "commands.h"
#include "input_options.h"
#include "message.h"
#include "table_options.h"

enum {
    OPTION_TREE = FIRST_OPTION_AFTER_TABLE,
    OPTION_CALLERS,
    OPTION_CALLEES,
};

static const struct option long_options[] = {
    TABLE_OPTIONS,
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

static int take_option(void *context, int option, const char *value)
{
    struct sprof_report_options *options = context;
    switch (option) {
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
        return take_table_option(options, "report", option, value);
    }
    return KEEP_GOING;
}

static int report(const struct sprof_input *input, struct sprof_report_options *options)
{
    struct sprof_error error;
    if (!sprof_report_check(options, &error))
        return usage_error("report", "%s", error.message);
    measure_terminal(options);
    return sprof_report(input, options, stdout, &error) ? EXIT_SUCCESS
                                                        : failure("%s", error.message);
}

static int run_report(int argc, char **argv)
{
    static const struct reading_command command = {"report", usage,        examples,
                                                   "",       long_options, take_option};
    struct sprof_report_options options = {0};
    struct input_options shared;
    int status = parse_input_options(&shared, &command, &options, argc, argv);
    if (status == KEEP_GOING)
        status = report(&shared.input, &options);
    clear_input_options(&shared);
    return status;
}

const struct command report_command = {"report", "show where a recording's samples fell",
                                       run_report};
