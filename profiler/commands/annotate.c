#include "sprof/annotate.h"
#include "commands.h"
#include "input_options.h"
#include "message.h"
#include "screen.h"

enum {
    OPTION_ALL = FIRST_COMMAND_OPTION,
    OPTION_TYPE
};

struct request {
    struct input_options shared;
    struct sprof_annotate_options options;
    const char *type;
};

static const struct option long_options[] = {
    {"all", no_argument, NULL, OPTION_ALL},
    {"type", required_argument, NULL, OPTION_TYPE},
    {0},
};

static const char usage[] =
    "Usage: sprof annotate [OPTION...] FUNCTION [FILE...]\n"
    "       sprof annotate [OPTION...] --type NAME [FILE...]\n\n"
    "Shows a function's hot regions: its source and instructions, with the share of\n"
    "its samples on each. FUNCTION may be a part of a name. Several files merge.\n"
    "\nWhat to show:\n"
    "      --all                 every instruction\n"
    "      --type NAME           a struct instead: its fields with their costs, its\n"
    "                            holes and its cache lines\n"
    "  -e, --event NAME          order by this event, and prefer its branch history\n";

static const char examples[] = "  sprof annotate parse_header\n"
                               "  sprof annotate --all --thread worker 'Parser::next' monday.data\n"
                               "  sprof annotate --type node\n"
                               "  sprof annotate libz.so.1+0x4a10\n";

static int take_option(void *context, int option, const char *value)
{
    struct request *request = context;
    if (option == OPTION_ALL) {
        request->options.all = true;
        return KEEP_GOING;
    }
    request->type = value;
    return expect_no_name(&request->shared);
}

static int annotate(struct request *request)
{
    const struct input_options *shared = &request->shared;
    struct sprof_annotate_options *options = &request->options;
    if (!request->type && (!shared->name || !*shared->name))
        return usage_error("annotate", "name a function: sprof report lists the hot ones");
    struct screen screen = measure_screen();
    options->function = shared->name;
    options->width = screen.width;
    options->colour = screen.colour;
    struct sprof_error error;
    bool ok = request->type
                  ? sprof_annotate_type(&shared->input, request->type, options, stdout, &error)
                  : sprof_annotate(&shared->input, options, stdout, &error);
    return ok ? EXIT_SUCCESS : failure("%s", error.message);
}

static int run_annotate(int argc, char **argv)
{
    static const struct reading_command command = {"annotate", usage,        examples,
                                                   "",         long_options, take_option};
    struct request request = {0};
    int status = parse_named_input_options(&request.shared, &command, &request, argc, argv);
    if (status == KEEP_GOING)
        status = annotate(&request);
    clear_input_options(&request.shared);
    return status;
}

const struct command annotate_command = {
    "annotate", "show a function's source and instructions with their samples", run_annotate};
