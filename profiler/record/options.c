#include "record/options.h"

#include <getopt.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "message.h"
#include "sprof/entries.h"
#include "support/units.h"

/* The command being parsed; a global, like the rest of getopt's state. */
static const struct dialect *dialect;

#define bad_usage(...) usage_error(dialect->command, __VA_ARGS__)

enum {
    OPTION_DURATION = 256,
    OPTION_SCOPE,
    OPTION_NO_CHILDREN,
    OPTION_DEPTH,
    OPTION_UNWIND,
    OPTION_CALL_GRAPH,
    OPTION_STACK_SIZE,
    OPTION_NO_CACHE,
    OPTION_WALL,
    OPTION_DATA,
    OPTION_ROTATE,
    OPTION_KEEP,
    OPTION_KEEP_SIZE,
    OPTION_PUSH,
    OPTION_LABEL,
    OPTION_BRANCHES,
    OPTION_STEP_SHARE
};

static const struct option shared_options[] = {
    {"event", required_argument, NULL, 'e'},
    {"pid", required_argument, NULL, 'p'},
    {"tid", required_argument, NULL, 't'},
    {"no-children", no_argument, NULL, OPTION_NO_CHILDREN},
    {"duration", required_argument, NULL, OPTION_DURATION},
    {"help", no_argument, NULL, 'h'}};

static const struct option sampling_options[] = {
    {"count", required_argument, NULL, 'c'},
    {"freq", required_argument, NULL, 'F'},
    {"all-cpus", no_argument, NULL, 'a'},
    {"cpu", required_argument, NULL, 'C'},
    {"cgroup", required_argument, NULL, 'G'},
    {"scope", required_argument, NULL, OPTION_SCOPE},
    {"depth", required_argument, NULL, OPTION_DEPTH},
    {"unwind", required_argument, NULL, OPTION_UNWIND},
    {"call-graph", required_argument, NULL, OPTION_CALL_GRAPH},
    {"stack-size", required_argument, NULL, OPTION_STACK_SIZE},
    {"no-cache", no_argument, NULL, OPTION_NO_CACHE},
    {"wall", no_argument, NULL, OPTION_WALL}};

static const struct option record_options[] = {
    {"output", required_argument, NULL, 'o'},
    {"data", no_argument, NULL, OPTION_DATA},
    {"branches", required_argument, NULL, OPTION_BRANCHES},
    {"step-share", required_argument, NULL, OPTION_STEP_SHARE},
    {"branch-any", no_argument, NULL, 'b'},
    {"branch-filter", required_argument, NULL, 'j'},
    {"rotate", required_argument, NULL, OPTION_ROTATE},
    {"keep", required_argument, NULL, OPTION_KEEP},
    {"keep-size", required_argument, NULL, OPTION_KEEP_SIZE},
    {"push", required_argument, NULL, OPTION_PUSH},
    {"label", required_argument, NULL, OPTION_LABEL},
    {"quiet", no_argument, NULL, 'q'},
    {0}};

void print_record_help(void)
{
    fputs("Usage: sprof record [OPTION...] [--] COMMAND [ARG...]\n"
          "       sprof record [OPTION...] -p PID[,PID...] | -t TID[,TID...] [-- COMMAND...]\n"
          "       sprof record [OPTION...] --cgroup PATH | -a [-C CPUS] [COMMAND...]\n\n"
          "Samples a command or running processes, with their threads and descendants.\n"
          "Stacks are whole without frame pointers. Ctrl-C ends the recording.\n\n"
          "  -p, --pid LIST         attach to processes\n"
          "      --no-children      with -p: leave out the descendants that already run\n"
          "  -t, --tid LIST         attach to single threads\n"
          "  -G, --cgroup PATH      sample a cgroup, such as a container's or a service's\n"
          "  -a, --all-cpus         sample every process\n"
          "  -C, --cpu LIST         only on these CPUs, such as 0-2,5; alone it implies -a\n"
          "      --scope SCOPE      put the timers on each thread, or on each cpu, which takes\n"
          "                         privilege; by default whichever suits the target\n"
          "  -e, --event LIST       events to sample (see sprof list); by default cycles,\n"
          "                         cache-misses and branch-misses, or else cpu-clock;\n"
          "                         NAME:u, :k keep to user or kernel mode; :p is precise;\n"
          "                         NAME/period=N/ and NAME/freq=HZ/ set one event's rate;\n"
          "                         uprobe:BINARY:FUNCTION and SUBSYSTEM:TRACEPOINT sample\n"
          "                         every occurrence, and take root\n"
          "  -c, --count N          take a sample every N occurrences\n"
          "  -F, --freq HZ          take HZ samples a second of CPU time (default 999), or max\n"
          "      --wall             also sample where threads wait, and for what\n"
          "      --data             sample which data is touched: with Intel's PEBS or AMD's\n"
          "                         IBS, or else at page faults\n"
          "  -o, --output FILE      default sprof.data; a recording there becomes FILE.old\n"
          "      --duration TIME    stop sampling after TIME, such as 10s or 5m\n"
          "      --depth N          keep only the last N callers; 0 for no stacks\n"
          "      --unwind METHOD    auto (default), dwarf, fp or lbr\n"
          "      --stack-size SIZE  copy this much stack, at most 64K; by default, what it takes\n"
          "  -g, --call-graph METHOD[,SIZE]   as in perf; -g is --unwind auto\n"
          "      --branches SOURCE  branch history: auto (default), lbr (insist), none, or\n"
          "                         step, which single-steps a command where there is no LBR\n"
          "      --step-share PERCENT   the time that stepping may take (default 25)\n"
          "  -b, --branch-any       the same as --branches lbr\n"
          "  -j, --branch-filter LIST   only some branches, such as any_call,u or cond\n"
          "      --rotate TIME      start a new file, FILE.TIMESTAMP, every TIME\n"
          "      --keep N           with --rotate: keep only the last N finished files\n"
          "      --keep-size SIZE   likewise, only as many as fit in SIZE, such as 1G\n"
          "      --push URL         send each finished file to Pyroscope (see sprof push)\n"
          "      --label NAME=VALUE   repeatable; saved in the file, and pushed with it\n"
          "      --no-cache         keep no copies of binaries in ~/.cache/sprof\n"
          "  -q, --quiet            print only errors\n\n"
          "Examples:\n"
          "  sprof record -- ./program input.txt\n"
          "  sprof record -p 1234 --duration 30s\n"
          "  sprof record -p 1234 --duration 10s --wall\n"
          "  sprof record -p 1234 -- ./load-test.sh\n"
          "  sprof record -p 1234 -F 99 --rotate 60s --keep 1440\n"
          "  sprof record -e cycles,cache-misses --depth 4 -- ./program\n"
          "  sprof record -e page-faults -c 100 -o faults.data -- ./program\n",
          stdout);
}

/* Each of these returns 0, or the exit status after a message. */

static int set_count(const char *flag, const char *text, uint64_t *count)
{
    if (!sprof_parse_count(text, count) || *count == 0 || *count > INT64_MAX)
        return bad_usage("%s needs a number above 0, not \"%s\"", flag, text);
    return 0;
}

static int set_frequency(const char *text, uint64_t *frequency)
{
    *frequency = SPROF_MAX_FREQUENCY;
    return strcasecmp(text, "max") == 0 ? 0 : set_count("-F", text, frequency);
}

int set_time(const char *flag, const char *text, uint64_t *ns)
{
    if (!sprof_parse_time(text, ns) || *ns == 0)
        return bad_usage("%s needs a time such as 10s or 5m, not \"%s\"", flag, text);
    return 0;
}

static int set_keep_size(const char *text, struct sprof_record_options *options)
{
    if (!sprof_parse_size(text, &options->keep_bytes) || options->keep_bytes == 0)
        return bad_usage("--keep-size needs a size such as 500M, not \"%s\"", text);
    return 0;
}

static int set_depth(const char *text, struct sprof_record_options *options)
{
    uint64_t depth;
    if (!sprof_parse_count(text, &depth))
        return bad_usage("--depth needs a number of callers, not \"%s\"", text);
    options->max_callers = (uint32_t)SPROF_MIN(depth, SPROF_WHOLE_STACK);
    return 0;
}

static int set_stack_size(const char *text, struct sprof_record_options *options)
{
    uint64_t size;
    /* 64K is 8 bytes over the kernel's limit, and plainly means it. */
    if (!sprof_parse_size(text, &size) || size == 0 || size > UINT16_MAX + 1)
        return bad_usage("the stack size must be above 0 and at most 64K, not \"%s\"", text);
    options->stack_copy_size = (uint32_t)SPROF_MIN(size, SPROF_MAX_STACK_COPY);
    return 0;
}

/* The index of `text` in `names`, or -1. */
static int choice_of(const char *text, const char *const *names, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (strcasecmp(text, names[i]) == 0)
            return (int)i;
    return -1;
}

static int set_unwind(const char *text, struct sprof_record_options *options)
{
    static const char *const methods[] = {[SPROF_UNWIND_AUTO] = "auto",
                                          [SPROF_UNWIND_DWARF] = "dwarf",
                                          [SPROF_UNWIND_FP] = "fp",
                                          [SPROF_UNWIND_LBR] = "lbr"};
    int method = choice_of(text, methods, SPROF_COUNT_OF(methods));
    if (method < 0)
        return bad_usage("the unwind method must be auto, dwarf, fp or lbr, not \"%s\"", text);
    options->unwind = (enum sprof_unwind_method)method;
    return 0;
}

static int set_scope(const char *text, struct sprof_record_options *options)
{
    static const char *const scopes[] = {
        [SPROF_SCOPE_AUTO] = "auto", [SPROF_SCOPE_THREAD] = "thread", [SPROF_SCOPE_CPU] = "cpu"};
    int scope = choice_of(text, scopes, SPROF_COUNT_OF(scopes));
    if (scope < 0)
        return bad_usage("--scope must be auto, thread or cpu, not \"%s\"", text);
    options->scope = (enum sprof_scope)scope;
    return 0;
}

static int set_branches(const char *text, struct sprof_record_options *options)
{
    static const char *const sources[] = {[SPROF_BRANCHES_AUTO] = "auto",
                                          [SPROF_BRANCHES_NONE] = "none",
                                          [SPROF_BRANCHES_LBR] = "lbr",
                                          [SPROF_BRANCHES_STEP] = "step"};
    int source = choice_of(text, sources, SPROF_COUNT_OF(sources));
    if (source < 0)
        return bad_usage("--branches must be auto, lbr, step or none, not \"%s\"", text);
    options->branches = (enum sprof_branch_source)source;
    return 0;
}

static int set_step_share(const char *text, struct sprof_record_options *options)
{
    char *end;
    long percent = strtol(text, &end, 10);
    if (percent < 1 || percent > SPROF_MAX_STEP_SHARE || end[*end == '%'] != '\0')
        return bad_usage("--step-share must be a whole percentage from 1 to %d, not \"%s\"",
                         SPROF_MAX_STEP_SHARE, text);
    options->step_share_percent = (uint32_t)percent;
    return 0;
}

/* As in perf, the number is a stack size, except that after "fp" it is a depth. */
static int set_call_graph(char *text, struct sprof_record_options *options)
{
    int status = set_unwind(strsep(&text, ","), options);
    if (status != 0 || !text)
        return status;
    return options->unwind == SPROF_UNWIND_FP ? set_depth(text, options)
                                              : set_stack_size(text, options);
}

static int add_ids(char *list, bool are_threads, struct record_arguments *arguments)
{
    if (arguments->ids.count > 0 && arguments->options.ids_are_threads != are_threads)
        return bad_usage("give either -p or -t, not both");
    arguments->options.ids_are_threads = are_threads;
    size_t count_before = arguments->ids.count;
    /* White space too, for -p "$(pidof NAME)". */
    for (const char *text; (text = strsep(&list, ", \t\r\n")) != NULL;) {
        if (*text == '\0')
            continue;
        char *end;
        long id = strtol(text, &end, 10);
        if (*end != '\0' || id <= 0 || id > INT32_MAX)
            return bad_usage("\"%s\" is no %s id", text, are_threads ? "thread" : "process");
        if (!sprof_vec_push(&arguments->ids, (int32_t)id))
            return failure("out of memory");
    }
    if (arguments->ids.count == count_before)
        return bad_usage("%s needs an id", are_threads ? "-t" : "-p");
    return 0;
}

/* The options for what is kept with each sample. */
static int apply_sample_option(int option, char **argv, struct sprof_record_options *options)
{
    switch (option) {
    case OPTION_DEPTH:
        return set_depth(optarg, options);
    case OPTION_UNWIND:
        return set_unwind(optarg, options);
    case OPTION_CALL_GRAPH:
        return set_call_graph(optarg, options);
    case OPTION_WALL:
        options->wall = true;
        return 0;
    case OPTION_DATA:
        options->data = true;
        return 0;
    case OPTION_NO_CACHE:
        options->no_cache = true;
        return 0;
    case OPTION_STACK_SIZE:
        return set_stack_size(optarg, options);
    case OPTION_BRANCHES:
        return set_branches(optarg, options);
    case OPTION_STEP_SHARE:
        return set_step_share(optarg, options);
    case 'j':
        options->branch_filter = optarg;
        return 0;
    default:
        return option_error(dialect->command, option, argv);
    }
}

static int apply_option(int option, char **argv, struct record_arguments *arguments)
{
    struct sprof_record_options *options = &arguments->options;
    switch (option) {
    case 'e':
        return sprof_vec_push(&arguments->event_lists, optarg) ? 0 : failure("out of memory");
    case 'c':
        return set_count("-c", optarg, &options->period);
    case 'F':
        return set_frequency(optarg, &options->frequency);
    case 'o':
        options->output = optarg;
        return 0;
    case 'p':
    case 't':
        return add_ids(optarg, option == 't', arguments);
    case 'a':
        options->all_processes = true;
        return 0;
    case 'C':
        options->cpus = optarg;
        return 0;
    case 'G':
        options->cgroup = optarg;
        return 0;
    case OPTION_SCOPE:
        return set_scope(optarg, options);
    case OPTION_NO_CHILDREN:
        options->no_children = true;
        return 0;
    case 'g':
        /* The default already; as in perf, it does not undo a --call-graph. */
        return 0;
    case 'b':
        arguments->branch_any = true;
        if (options->branches != SPROF_BRANCHES_STEP)
            options->branches = SPROF_BRANCHES_LBR;
        return 0;
    case 'q':
        arguments->quiet = true;
        return 0;
    case 'h':
        arguments->help = true;
        return 0;
    case OPTION_DURATION:
        return set_time("--duration", optarg, &options->duration_ns);
    case OPTION_ROTATE:
        return set_time("--rotate", optarg, &options->rotate_ns);
    case OPTION_KEEP:
        return set_count("--keep", optarg, &options->keep_count);
    case OPTION_KEEP_SIZE:
        return set_keep_size(optarg, options);
    case OPTION_PUSH:
        arguments->push_url = optarg;
        options->take_file = pusher_add;
        options->file_context = &arguments->pusher;
        return 0;
    case OPTION_LABEL:
        return sprof_vec_push(&arguments->labels, optarg) ? 0 : failure("out of memory");
    default:
        return apply_sample_option(option, argv, options);
    }
}

int parse_sampling_arguments(int argc, char **argv, const struct dialect *spoken,
                             struct record_arguments *arguments)
{
    dialect = spoken;
    struct option long_options[SPROF_COUNT_OF(shared_options) + SPROF_COUNT_OF(sampling_options) +
                               MAX_OWN_OPTIONS + 1] = {0};
    struct option *own = mempcpy(long_options, shared_options, sizeof(shared_options));
    if (!dialect->only_counts)
        own = mempcpy(own, sampling_options, sizeof(sampling_options));
    for (size_t i = 0; i < MAX_OWN_OPTIONS && dialect->long_options[i].name; i++)
        own[i] = dialect->long_options[i];
    *arguments = (struct record_arguments){.options = {.output = "sprof.data",
                                                       .max_callers = SPROF_WHOLE_STACK,
                                                       .find_entries = sprof_find_entries}};
    for (int option;
         (option = getopt_long(argc, argv, dialect->short_options, long_options, NULL)) != -1;) {
        int status = dialect->apply ? dialect->apply(dialect->context, option) : NOT_OWN_OPTION;
        if (status == NOT_OWN_OPTION)
            status = apply_option(option, argv, arguments);
        if (status != 0 || arguments->help)
            return status;
    }
    struct sprof_record_options *options = &arguments->options;
    options->command = optind < argc ? argv + optind : NULL;
    options->ids = arguments->ids.items;
    options->id_count = arguments->ids.count;
    options->labels = arguments->labels.items;
    options->label_count = arguments->labels.count;
    options->event_lists = arguments->event_lists.items;
    options->event_list_count = arguments->event_lists.count;
    if (arguments->branch_any && options->branches == SPROF_BRANCHES_STEP)
        return bad_usage("-b needs the LBR, so not --branches step");
    if (dialect->only_counts && !options->command && options->id_count == 0)
        return bad_usage("nothing to count: give a command, or -p PID");
    struct sprof_error error;
    return sprof_record_options_check(options, &error) ? 0 : bad_usage("%s", error.message);
}

int parse_record_arguments(int argc, char **argv, struct record_arguments *arguments)
{
    static const struct dialect record = {.command = "record",
                                          .short_options = SHARED_SHORT_OPTIONS "o:j:bq",
                                          .long_options = record_options};
    return parse_sampling_arguments(argc, argv, &record, arguments);
}

void clear_record_arguments(struct record_arguments *arguments)
{
    sprof_vec_free(&arguments->event_lists);
    sprof_vec_free(&arguments->ids);
    sprof_vec_free(&arguments->labels);
}
