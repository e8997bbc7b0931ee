#include "top/options.h"

#include <stdio.h>

#include "message.h"
#include "support/clock.h"
#include "top/view.h"

#define DEFAULT_REFRESH_NS SPROF_NS_PER_S
#define DEFAULT_WINDOW_NS (10 * SPROF_NS_PER_S)
#define MIN_TIME_NS (100 * SPROF_NS_PER_MS)
#define MAX_TIME_NS (3600 * SPROF_NS_PER_S)

void print_top_help(void)
{
    fputs("Usage: sprof top [OPTION...] [--] COMMAND [ARG...]\n"
          "       sprof top [OPTION...] -p PID[,PID...] | -t TID[,TID...]\n"
          "       sprof top [OPTION...] --cgroup PATH | -a [-C CPUS]\n\n"
          "Shows the hottest functions live, and writes no recording. A command's output is\n"
          "held until the screen closes; after q the command runs on, and Ctrl-C ends it.\n\n"
          "  -d, --delay TIME       between refreshes (default 1s)\n"
          "  -w, --window TIME      how far back the figures reach (default 10s, at most 1h)\n"
          "      --duration TIME    stop after TIME, and print the last table\n\n"
          "As in sprof record: -p, -t, -G, -a, -C, --scope, -e, -c, -F, --depth, --unwind,\n"
          "--stack-size, -g, --call-graph, --wall and --no-cache.\n\n"
          "As in sprof report: --own-code, --own-dir, --no-inline, --full-names, --symfs,\n"
          "--debug-dir, --source-map, --state and --idle.\n\n"
          "Keys:\n",
          stdout);
    for (const char *const *help = key_help; *help; help++)
        printf("  %s\n", *help);
    fputs("\nExamples:\n"
          "  sprof top -p 1234\n"
          "  sprof top -e cycles,cache-misses --window 1m -- ./server\n",
          stdout);
}

static int set_span(const char *flag, uint64_t *ns)
{
    int status = set_time(flag, optarg, ns);
    if (status == 0 && (*ns < MIN_TIME_NS || *ns > MAX_TIME_NS))
        return usage_error("top", "%s must be from 100ms to 1h, not \"%s\"", flag, optarg);
    return status;
}

static int apply(void *context, int option)
{
    struct top_arguments *arguments = context;
    if (option == 'd')
        return set_span("--delay", &arguments->refresh_ns);
    if (option == 'w')
        return set_span("--window", &arguments->window_ns);
    if (option < FIRST_VIEW_OPTION)
        return NOT_OWN_OPTION;
    int status = take_view_option(&arguments->names, option);
    return status == KEEP_GOING ? 0 : status;
}

int parse_top_arguments(int argc, char **argv, struct top_arguments *arguments)
{
    static const struct option own_options[] = {{"delay", required_argument, NULL, 'd'},
                                                {"window", required_argument, NULL, 'w'},
                                                WAIT_OPTIONS,
                                                FRAME_OPTIONS,
                                                PATH_OPTIONS,
                                                {0}};
    static struct dialect top = {.command = "top",
                                 .short_options = SHARED_SHORT_OPTIONS "d:w:",
                                 .long_options = own_options,
                                 .apply = apply};
    top.context = arguments;
    arguments->refresh_ns = DEFAULT_REFRESH_NS;
    arguments->window_ns = DEFAULT_WINDOW_NS;
    int status = parse_sampling_arguments(argc, argv, &top, &arguments->sampling);
    point_input_at_lists(&arguments->names);
    /* No view here uses branch history. */
    arguments->sampling.options.branches = SPROF_BRANCHES_NONE;
    return status;
}
