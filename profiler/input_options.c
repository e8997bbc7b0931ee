#include "input_options.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "message.h"
#include "progress.h"

enum {
    OPERAND = 1, /* as getopt_long returns it, in order, under a leading '-' */
    OPTION_PID = 256,
    OPTION_TID,
    OPTION_THREAD,
    OPTION_MODULE,
    OPTION_COMMS,
    OPTION_DSOS,
    OPTION_FOCUS,
    OPTION_TIME,
    OPTION_ARGUMENTS,
};

static const struct option filter_options[] = {
    {"event", required_argument, NULL, 'e'},
    {"pid", required_argument, NULL, OPTION_PID},
    {"tid", required_argument, NULL, OPTION_TID},
    {"thread", required_argument, NULL, OPTION_THREAD},
    {"module", required_argument, NULL, OPTION_MODULE},
    {"comms", required_argument, NULL, OPTION_COMMS},
    {"dsos", required_argument, NULL, OPTION_DSOS},
    {"focus", required_argument, NULL, OPTION_FOCUS},
    {"time", required_argument, NULL, OPTION_TIME},
    WAIT_OPTIONS,
    FRAME_OPTIONS,
    {0},
};

static const struct option shared_options[] = {
    {"help", no_argument, NULL, 'h'},
    {"input", required_argument, NULL, 'i'},
    PATH_OPTIONS,
    {"arguments", no_argument, NULL, OPTION_ARGUMENTS},
    {0},
};

static const char filter_help[] =
    "\nWhich samples count, and where:\n"
    "  -i, --input FILE          a recording, or a rotation's prefix or folder (default\n"
    "                            sprof.data; - is standard input)\n"
    "      --pid PID[,PID...]    those of these processes\n"
    "      --tid TID[,TID...]    those of these threads\n"
    "      --thread NAME         those of threads with this name\n"
    "      --module NAME         those that landed in this binary or library\n"
    "      --comms NAME,...      as in perf: several --thread\n"
    "      --dsos NAME,...       as in perf: several --module\n"
    "      --focus REGEX         those with a matching function on their stack\n"
    "      --time FROM,TO        seconds from the start, times of day or ISO 8601; either\n"
    "                            may be empty, and one time alone is that second\n"
    "      --state NAME,...      of record --wall: running, runnable, lock, disk, network,\n"
    "                            sleep, child or other\n"
    "      --idle                of record --wall: also the threads that never ran\n"
    "      --no-inline           charge inlined code to the function that holds it\n"
    "      --own-code            charge library code to your own line that led to it\n"
    "      --own-dir DIR         likewise, where only sources below DIR are your own\n"
    "      --full-names          keep all template arguments and parameters in text\n";

static const char shared_help[] =
    "\nNames and sources:\n"
    "      --symfs DIR           find binaries below DIR, as if it were the root\n"
    "      --debug-dir DIR       also find debug files in DIR\n"
    "      --source-map OLD=NEW  read sources that were in folder OLD from NEW\n"
    "      --arguments           keep the command's arguments in an export, diff or pack\n"
    "\nExamples:\n";

static int add_string(string_list *list, const char *text)
{
    return sprof_vec_push(list, text) ? KEEP_GOING : failure("out of memory");
}

/* Splits `text` at its commas, in place. */
static int add_strings(string_list *list, char *text)
{
    int status = KEEP_GOING;
    while (status == KEEP_GOING && text)
        status = add_string(list, strsep(&text, ","));
    return status;
}

static int add_ids(id_list *list, const char *command, const char *option, const char *text)
{
    for (const char *at = text;; at++) {
        char *end;
        long id = strtol(at, &end, 10);
        if (end == at || id < 0 || id > INT32_MAX || (*end && *end != ','))
            return usage_error(command, "%s takes numbers with commas between, not \"%s\"", option,
                               text);
        if (!sprof_vec_push(list, (int32_t)id))
            return failure("out of memory");
        at = end;
        if (!*at)
            return KEEP_GOING;
    }
}

int check_folder(const char *option, const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return failure("cannot use %s %s: %m", option, path);
    return S_ISDIR(status.st_mode) ? KEEP_GOING : failure("%s %s is not a folder", option, path);
}

int add_folder(string_list *list, const char *option, const char *path)
{
    return check_folder(option, path) == KEEP_GOING ? add_string(list, path) : EXIT_FAILURE;
}

static int take_operand(struct input_options *options, const char *operand)
{
    if (!options->takes_name || options->name)
        return add_string(&options->paths, operand);
    options->name = operand;
    return KEEP_GOING;
}

int take_view_option(struct input_options *options, int option)
{
    switch (option) {
    case OPTION_FULL_NAMES:
        options->input.full_names = true;
        return KEEP_GOING;
    case OPTION_STATE:
        return add_strings(&options->states, optarg);
    case OPTION_IDLE:
        options->input.idle = true;
        return KEEP_GOING;
    case OPTION_NO_INLINE:
        options->input.no_inline = true;
        return KEEP_GOING;
    case OPTION_OWN_CODE:
        options->input.own_code = true;
        return KEEP_GOING;
    case OPTION_OWN_DIR:
        options->input.own_code = true;
        return add_string(&options->own_dirs, optarg);
    case OPTION_SYMFS:
        options->input.symfs = optarg;
        return check_folder("--symfs", optarg);
    case OPTION_DEBUG_DIR:
        return add_folder(&options->debug_dirs, "--debug-dir", optarg);
    default:
        return add_string(&options->source_maps, optarg);
    }
}

static int take_option(struct input_options *options, const struct reading_command *command,
                       void *context, int option, char **argv)
{
    switch (option) {
    case 'h':
        printf("%s%s%s%s", command->usage, options->has_filters ? filter_help : "", shared_help,
               command->examples);
        return EXIT_SUCCESS;
    case OPERAND:
        return take_operand(options, optarg);
    case 'i':
        return add_string(&options->paths, optarg);
    case 'e':
        options->input.event = optarg;
        return KEEP_GOING;
    case OPTION_PID:
        return add_ids(&options->pids, command->name, "--pid", optarg);
    case OPTION_TID:
        return add_ids(&options->tids, command->name, "--tid", optarg);
    case OPTION_THREAD:
        return add_string(&options->threads, optarg);
    case OPTION_MODULE:
        return add_string(&options->modules, optarg);
    case OPTION_COMMS:
        return add_strings(&options->threads, optarg);
    case OPTION_DSOS:
        return add_strings(&options->modules, optarg);
    case OPTION_FOCUS:
        options->input.focus = optarg;
        return KEEP_GOING;
    case OPTION_TIME:
        options->input.time = optarg;
        return KEEP_GOING;
    case OPTION_ARGUMENTS:
        options->input.arguments = true;
        return KEEP_GOING;
    case '?':
    case ':':
        return option_error(command->name, option, argv);
    default:
        if (option >= FIRST_VIEW_OPTION)
            return take_view_option(options, option);
        return command->take_option(context, option, optarg);
    }
}

static int take_options(struct input_options *options, const struct reading_command *command,
                        void *context, int argc, char **argv)
{
    SPROF_VEC(struct option) all = {0};
    bool ok = true;
    for (const struct option *own = command->long_options; ok && own->name; own++)
        ok = sprof_vec_push(&all, *own);
    for (const struct option *filter = filter_options; ok && options->has_filters && filter->name;
         filter++)
        ok = sprof_vec_push(&all, *filter);
    for (size_t i = 0; ok && i < SPROF_COUNT_OF(shared_options); i++)
        ok = sprof_vec_push(&all, shared_options[i]);
    char letters[64];
    snprintf(letters, sizeof(letters), "-:hi:%s%s", options->has_filters ? "e:" : "",
             command->short_options);

    int status = ok ? KEEP_GOING : failure("out of memory");
    for (int option; status == KEEP_GOING &&
                     (option = getopt_long(argc, argv, letters, all.items, NULL)) != -1;)
        status = take_option(options, command, context, option, argv);
    while (status == KEEP_GOING && optind < argc)
        status = take_operand(options, argv[optind++]);
    sprof_vec_free(&all);
    return status;
}

static void print_note(void *context, const char *note)
{
    (void)context;
    notice("%s", note);
}

static struct sprof_strings strings_of(const string_list *list)
{
    return (struct sprof_strings){list->items, list->count};
}

void point_input_at_lists(struct input_options *options)
{
    struct sprof_input *input = &options->input;
    input->paths = strings_of(&options->paths);
    input->threads = strings_of(&options->threads);
    input->states = strings_of(&options->states);
    input->modules = strings_of(&options->modules);
    input->debug_dirs = strings_of(&options->debug_dirs);
    input->source_maps = strings_of(&options->source_maps);
    input->own_dirs = strings_of(&options->own_dirs);
    input->pids = (struct sprof_ids){options->pids.items, options->pids.count};
    input->tids = (struct sprof_ids){options->tids.items, options->tids.count};
}

static int parse(struct input_options *options, const struct reading_command *command,
                 void *context, int argc, char **argv)
{
    struct sprof_input *input = &options->input;
    *input = (struct sprof_input){.take_note = print_note, .take_progress = progress_take};
    int status = take_options(options, command, context, argc, argv);
    if (status == KEEP_GOING && options->paths.count == 0)
        status = add_string(&options->paths, "sprof.data");
    if (status != KEEP_GOING)
        return status;
    point_input_at_lists(options);
    struct sprof_error error;
    if (!sprof_input_check(input, &error))
        return usage_error(command->name, "%s", error.message);
    progress_start();
    return KEEP_GOING;
}

int parse_input_options(struct input_options *options, const struct reading_command *command,
                        void *context, int argc, char **argv)
{
    *options = (struct input_options){.has_filters = true};
    return parse(options, command, context, argc, argv);
}

int parse_unfiltered_input_options(struct input_options *options,
                                   const struct reading_command *command, void *context, int argc,
                                   char **argv)
{
    *options = (struct input_options){0};
    return parse(options, command, context, argc, argv);
}

int parse_named_input_options(struct input_options *options, const struct reading_command *command,
                              void *context, int argc, char **argv)
{
    *options = (struct input_options){.has_filters = true, .takes_name = true};
    return parse(options, command, context, argc, argv);
}

int expect_no_name(struct input_options *options)
{
    const char *path = options->name;
    options->takes_name = false;
    options->name = NULL;
    int status = path ? add_string(&options->paths, path) : KEEP_GOING;
    if (!path || status != KEEP_GOING)
        return status;
    const char **paths = options->paths.items;
    memmove((void *)(paths + 1), (const void *)paths, (options->paths.count - 1) * sizeof(*paths));
    paths[0] = path;
    return KEEP_GOING;
}

void clear_input_options(struct input_options *options)
{
    progress_stop();
    sprof_vec_free(&options->paths);
    sprof_vec_free(&options->threads);
    sprof_vec_free(&options->modules);
    sprof_vec_free(&options->states);
    sprof_vec_free(&options->debug_dirs);
    sprof_vec_free(&options->source_maps);
    sprof_vec_free(&options->own_dirs);
    sprof_vec_free(&options->pids);
    sprof_vec_free(&options->tids);
}
