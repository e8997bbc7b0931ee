#include "sprof/pack.h"
#include "commands.h"
#include "input_options.h"
#include "message.h"

static const struct option long_options[] = {
    {"output", required_argument, NULL, 'o'},
    {0},
};

static const char usage[] =
    "Usage: sprof pack [OPTION...] [FILE] -o FILE\n\n"
    "Copies a recording or perf.data (default sprof.data; - is standard input), adding the\n"
    "names, lines, machine code and source text that reports need. The copy gives the same\n"
    "tables on a machine with none of the binaries or sources.\n"
    "\nWhat to write:\n"
    "  -o, --output FILE         may be the input; a recording there becomes FILE.old\n";

static const char examples[] = "  sprof pack -o to-share.data\n"
                               "  sprof pack perf.data --symfs image/ -o monday.data\n";

static int take_option(void *context, int option, const char *value)
{
    (void)option;
    struct sprof_pack_options *options = context;
    options->path = value;
    return KEEP_GOING;
}

static int pack(const struct sprof_input *input, const struct sprof_pack_options *options)
{
    struct sprof_error error;
    if (!sprof_pack_check(input, options, &error))
        return usage_error("pack", "%s", error.message);
    return sprof_pack(input, options, &error) ? EXIT_SUCCESS : failure("%s", error.message);
}

static int run_pack(int argc, char **argv)
{
    static const struct reading_command command = {"pack", usage,        examples,
                                                   "o:",   long_options, take_option};
    struct sprof_pack_options options = {0};
    struct input_options shared;
    int status = parse_unfiltered_input_options(&shared, &command, &options, argc, argv);
    if (status == KEEP_GOING)
        status = pack(&shared.input, &options);
    clear_input_options(&shared);
    return status;
}

const struct command pack_command = {"pack", "make a recording that needs no binaries or sources",
                                     run_pack};
