#include "commands.h"
#include "input_options.h"
#include "message.h"
#include "perf_sort.h"
#include "support/clock.h"
#include "support/units.h"
#include "table_options.h"

enum {
    OPTION_TREE = FIRST_OPTION_AFTER_TABLE,
    OPTION_CALLERS,
    OPTION_CALLEES,
    OPTION_INTERVAL,
    OPTION_STDIO,
    OPTION_CHILDREN,
    OPTION_NO_CHILDREN,
};

struct request {
    struct sprof_report_options options;
    const char *perf_order; /* which, unlike --order, a tree may ignore */
};

static const struct option long_options[] = {
    TABLE_OPTIONS,
    {"tree", no_argument, NULL, OPTION_TREE},
    {"callers", required_argument, NULL, OPTION_CALLERS},
    {"callees", required_argument, NULL, OPTION_CALLEES},
    {"interval", required_argument, NULL, OPTION_INTERVAL},
    {"sort", required_argument, NULL, 's'},
    {"show-nr-samples", no_argument, NULL, 'n'},
    {"stdio", no_argument, NULL, OPTION_STDIO},
    {"children", no_argument, NULL, OPTION_CHILDREN},
    {"no-children", no_argument, NULL, OPTION_NO_CHILDREN},
    {0},
};

static const char usage[] =
    "Usage: sprof report [OPTION...] [FILE...]\n\n"
    "Shows where the samples fell. With no options: how far the profile can be\n"
    "trusted, the top functions and the top lines. Several files merge.\n"
    "\nWhat to show:\n"
    "      --by VIEW             function, line, block, instruction, file, module,\n"
    "                            thread, process, command, cpu, time, field or type;\n"
    "                            with branch history, also branch or path;\n"
    "                            after record --wall, also state or wait;\n"
    "                            after record --data, also data, level or sharing\n"
    "      --interval TIME       the length of a row of --by time\n"
    "      --tree                the call tree, from the roots down\n"
    "      --callers FUNCTION    what calls it; a unique part of its name will do\n"
    "                            With --by field: what touches TYPE or TYPE.FIELD\n"
    "      --callees FUNCTION    what it calls\n"
    "      --format FORMAT       text (the default), csv or json\n"
    "      --top N|all           how many rows\n"
    "      --order self|total    sort by samples in a row's own code, or below it too\n"
    "  -e, --event NAME          sort by this event (default: the first)\n"
    "\nAs in perf:\n"
    "  -s, --sort KEY,...        symbol, dso, srcline, srcfile, comm, pid, tgid, cpu, time\n"
    "      --children            --order total\n"
    "      --no-children         --order self\n"
    "  -n, --show-nr-samples     a column of samples in every table\n"
    "      --stdio               changes nothing\n";

static const char examples[] = "  sprof report\n"
                               "  sprof report --by line --focus '^parse' --top 10\n"
                               "  sprof report --callers malloc\n"
                               "  sprof report --by time --time 14:00,14:10 /var/lib/sprof/api\n"
                               "  sprof report --format json --time 5,10 monday.data\n";

static int take_option(void *context, int option, const char *value)
{
    struct request *request = context;
    struct sprof_report_options *options = &request->options;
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
    case OPTION_INTERVAL:
        if (!sprof_parse_time(value, &options->interval_ns) ||
            options->interval_ns < SPROF_NS_PER_MS)
            return usage_error("report", "--interval takes a time of 1ms or more, not \"%s\"",
                               value);
        break;
    case 's':
        return take_sort_keys(value, &options->by);
    case 'n':
        options->shows_samples = true;
        break;
    case OPTION_CHILDREN:
    case OPTION_NO_CHILDREN:
        request->perf_order = option == OPTION_CHILDREN ? "total" : "self";
        break;
    case OPTION_STDIO:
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
                                                   "s:n",    long_options, take_option};
    struct request request = {0};
    struct input_options shared;
    int status = parse_input_options(&shared, &command, &request, argc, argv);
    if (!request.options.order && !request.options.tree)
        request.options.order = request.perf_order;
    if (status == KEEP_GOING)
        status = report(&shared.input, &request.options);
    clear_input_options(&shared);
    return status;
}

const struct command report_command = {"report", "show where a recording's samples fell",
                                       run_report};
