#include "stat/options.h"

#include <stdio.h>
#include <string.h>

#include "message.h"
#include "support/clock.h"
#include "support/units.h"

#define MIN_INTERVAL_NS (10 * SPROF_NS_PER_MS)

enum {
    OPTION_FORMAT = 512
};

void print_stat_help(void)
{
    fputs("Usage: sprof stat [OPTION...] [--] COMMAND [ARG...]\n"
          "       sprof stat [OPTION...] -p PID[,PID...] | -t TID[,TID...] [-- COMMAND...]\n\n"
          "Counts events of a command or running processes, with their threads and\n"
          "descendants, and takes no samples. Ctrl-C ends the counting.\n\n"
          "  -e, --event LIST       events to count (see sprof list); by default time,\n"
          "                         switches, faults, cycles, instructions and misses;\n"
          "                         {A,B} keeps events on the counters together; as root,\n"
          "                         also uprobe:BINARY:FUNCTION and SUBSYSTEM:TRACEPOINT\n"
          "  -d, --detailed         add the loads and misses of the caches\n"
          "  -p, --pid LIST         attach to processes\n"
          "      --no-children      with -p: leave out the descendants that already run\n"
          "  -t, --tid LIST         attach to single threads\n"
          "      --duration TIME    stop counting after TIME, such as 10s or 5m\n"
          "  -r, --repeat N         run the command N times: means, with 95% intervals\n"
          "  -I, --interval-print TIME   also print every TIME; a bare number is in ms\n"
          "      --format FORMAT    text (default), csv or json\n"
          "  -x, --field-separator ,     as in perf: --format csv\n"
          "  -j, --json             as in perf: --format json\n"
          "  -o, --output FILE      default standard error; - for standard output\n\n"
          "Examples:\n"
          "  sprof stat -- ./program input.txt\n"
          "  sprof stat -r 10 -e instructions,cycles -- ./program\n"
          "  sprof stat -p 1234 -I 1s --duration 1m\n",
          stdout);
}

static int set_interval(const char *text, uint64_t *ns)
{
    bool is_bare = text[strspn(text, "0123456789.")] == '\0';
    int status = set_time("-I", text, ns);
    if (is_bare)
        *ns /= SPROF_NS_PER_S / SPROF_NS_PER_MS;
    if (status == 0 && *ns < MIN_INTERVAL_NS)
        return usage_error("stat", "-I must be at least 10ms, and a bare number is in ms");
    return status;
}

static int apply(void *context, int option)
{
    struct stat_arguments *arguments = context;
    struct sprof_error error;
    switch (option) {
    case 'r':
        if (!sprof_parse_count(optarg, &arguments->runs) || arguments->runs == 0)
            return usage_error("stat", "-r needs a number above 0, not \"%s\"", optarg);
        return 0;
    case 'I':
        return set_interval(optarg, &arguments->interval_ns);
    case 'd':
        arguments->counting.is_detailed = true;
        return 0;
    case 'o':
        arguments->printing.output = optarg;
        return *optarg ? 0 : usage_error("stat", "the output file's name is empty");
    case 'x':
        arguments->printing.format = "csv";
        return strcmp(optarg, ",") == 0 ? 0 : usage_error("stat", "-x takes only a comma");
    case 'j':
        arguments->printing.format = "json";
        return 0;
    case OPTION_FORMAT:
        arguments->printing.format = optarg;
        return sprof_stat_format_check(optarg, &error) ? 0
                                                       : usage_error("stat", "%s", error.message);
    case 'a':
    case 'C':
    case 'G':
        return usage_error("stat", "-%c is for sprof record: stat counts a command, -p or -t",
                           option);
    default:
        return NOT_OWN_OPTION;
    }
}

int parse_stat_arguments(int argc, char **argv, struct stat_arguments *arguments)
{
    static const struct option own_options[] = {{"repeat", required_argument, NULL, 'r'},
                                                {"interval-print", required_argument, NULL, 'I'},
                                                {"detailed", no_argument, NULL, 'd'},
                                                {"output", required_argument, NULL, 'o'},
                                                {"format", required_argument, NULL, OPTION_FORMAT},
                                                {"field-separator", required_argument, NULL, 'x'},
                                                {"json", no_argument, NULL, 'j'},
                                                {0}};
    static struct dialect stat = {.command = "stat",
                                  .short_options = "+:e:p:t:hr:I:do:x:jaC:G:",
                                  .long_options = own_options,
                                  .apply = apply,
                                  .only_counts = true};
    stat.context = arguments;
    *arguments = (struct stat_arguments){.runs = 1};
    int status = parse_sampling_arguments(argc, argv, &stat, &arguments->shared);
    if (status != 0 || arguments->shared.help)
        return status;
    arguments->counting.record = arguments->shared.options;
    arguments->counting.record.output = arguments->printing.output;
    arguments->printing.has_intervals = arguments->interval_ns != 0;
    if (arguments->runs > 1 && arguments->interval_ns != 0)
        return usage_error("stat", "give either -r or -I, not both");
    const struct sprof_record_options *options = &arguments->shared.options;
    if (arguments->runs > 1 && !options->command && options->duration_ns == 0)
        return usage_error("stat", "-r needs a command or --duration, to end each run");
    return 0;
}
