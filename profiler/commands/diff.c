#include "sprof/diff.h"

#include <math.h>
#include <string.h>

#include "commands.h"
#include "message.h"
#include "table_options.h"

enum {
    OPTION_BEFORE = FIRST_OPTION_AFTER_TABLE,
    OPTION_AFTER,
    OPTION_FAIL_ABOVE,
    OPTION_FAIL_TOTAL_ABOVE
};

enum {
    EXIT_CANNOT_JUDGE = 3
};

static const struct option long_options[] = {
    TABLE_OPTIONS,
    {"before", required_argument, NULL, OPTION_BEFORE},
    {"after", required_argument, NULL, OPTION_AFTER},
    {"fail-above", required_argument, NULL, OPTION_FAIL_ABOVE},
    {"fail-total-above", required_argument, NULL, OPTION_FAIL_TOTAL_ABOVE},
    {"output", required_argument, NULL, 'o'},
    {0},
};

static const char usage[] =
    "Usage: sprof diff [OPTION...] BEFORE AFTER\n"
    "       sprof diff [OPTION...] --before FILE... --after FILE...\n\n"
    "Compares absolute cost, in total and row by row, and says which changes are more\n"
    "than noise. Each file is one run of the same work.\n"
    "\nWhat to show:\n"
    "      --by VIEW             function (the default), line, file, module, thread,\n"
    "                            process, field or type\n"
    "      --format FORMAT       text (the default), csv, json, or html: a page with\n"
    "                            a differential flame graph\n"
    "  -o, --output FILE         default: standard output\n"
    "      --top N|all           how many rows\n"
    "      --order self|total    compare a row's own cost, or all below it too\n"
    "  -e, --event NAME          the event to compare (default: the first)\n"
    "      --fail-above PERCENT  exit with 1 if the total or a row rose, beyond noise,\n"
    "                            by more than this share of the total before; with 3\n"
    "                            if the recordings cannot tell\n"
    "      --fail-total-above PERCENT\n"
    "                            likewise, for the total alone\n";

static const char examples[] =
    "  sprof diff sprof.data.old sprof.data\n"
    "  sprof diff --format html -o diff.html sprof.data.old sprof.data\n"
    "  sprof diff --before old-*.data --after new-*.data --fail-above 2\n";

struct request {
    struct input_options shared;
    struct sprof_diff_options options;
    struct sprof_gate gate;
    string_list before, after;
    string_list *side; /* takes the operands that come next */
    size_t operands_taken;
};

static int take_operands(struct request *request)
{
    const string_list *operands = &request->shared.paths;
    if (!request->side && operands->count > 0)
        return usage_error("diff", "%s is on neither side: put it after --before or --after",
                           operands->items[0]);
    for (; request->operands_taken < operands->count; request->operands_taken++)
        if (!sprof_vec_push(request->side, operands->items[request->operands_taken]))
            return failure("out of memory");
    return KEEP_GOING;
}

static int start_side(struct request *request, string_list *side, const char *first_path)
{
    int status = take_operands(request);
    request->side = side;
    /* As an operand, so that the default recording is not added. */
    if (status == KEEP_GOING && !sprof_vec_push(&request->shared.paths, first_path))
        return failure("out of memory");
    return status;
}

static int take_limit(double *limit, const char *option, const char *value)
{
    char *end;
    *limit = strtod(value, &end);
    if (end == value || (*end && strcmp(end, "%") != 0) || !(*limit >= 0))
        return usage_error("diff", "%s takes a percentage, not \"%s\"", option, value);
    return KEEP_GOING;
}

static int take_option(void *context, int option, const char *value)
{
    struct request *request = context;
    if (option == OPTION_BEFORE || option == OPTION_AFTER)
        return start_side(request, option == OPTION_BEFORE ? &request->before : &request->after,
                          value);
    if (option == OPTION_FAIL_ABOVE)
        return take_limit(&request->gate.row_limit, "--fail-above", value);
    if (option == OPTION_FAIL_TOTAL_ABOVE)
        return take_limit(&request->gate.total_limit, "--fail-total-above", value);
    if (option == 'o') {
        request->options.path = strcmp(value, "-") == 0 ? NULL : value;
        return KEEP_GOING;
    }
    return take_table_option(&request->options.report, "diff", option, value);
}

static int diff_with_gate(struct request *request)
{
    struct sprof_gate *gate = &request->gate;
    struct sprof_error error;
    bool compared = sprof_diff(&request->shared.input, &request->options, stdout, gate, &error);
    if (compared && gate->outcome == SPROF_GATE_PASS)
        return EXIT_SUCCESS;
    fflush(stdout);
    if (compared && gate->outcome == SPROF_GATE_REGRESSION)
        return failure("regression: %s", gate->reason.message);
    notice("cannot judge: %s", compared ? gate->reason.message : error.message);
    return EXIT_CANNOT_JUDGE;
}

static int diff(struct request *request)
{
    struct sprof_diff_options *options = &request->options;
    const struct sprof_input *input = &request->shared.input;
    if (request->side) {
        int status = take_operands(request);
        if (status != KEEP_GOING)
            return status;
        options->before = (struct sprof_strings){request->before.items, request->before.count};
        options->after = (struct sprof_strings){request->after.items, request->after.count};
    } else if (input->paths.count == 2) {
        options->before = (struct sprof_strings){&input->paths.items[0], 1};
        options->after = (struct sprof_strings){&input->paths.items[1], 1};
    }
    struct sprof_error error;
    if (!sprof_diff_check(options, &error))
        return usage_error("diff", "%s", error.message);
    if (!options->path)
        measure_terminal(&options->report);
    request->gate.total_limit = fmin(request->gate.total_limit, request->gate.row_limit);
    if (isfinite(request->gate.total_limit))
        return diff_with_gate(request);
    return sprof_diff(input, options, stdout, NULL, &error) ? EXIT_SUCCESS
                                                            : failure("%s", error.message);
}

static int run_diff(int argc, char **argv)
{
    static const struct reading_command command = {"diff", usage,        examples,
                                                   "o:",   long_options, take_option};
    struct request request = {.gate = {.total_limit = INFINITY, .row_limit = INFINITY}};
    int status = parse_input_options(&request.shared, &command, &request, argc, argv);
    if (status == KEEP_GOING)
        status = diff(&request);
    clear_input_options(&request.shared);
    sprof_vec_free(&request.before);
    sprof_vec_free(&request.after);
    return status;
}

const struct command diff_command = {"diff", "compare recordings, and tell changes from noise",
                                     run_diff};
