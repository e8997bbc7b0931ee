/* The options that every command which reads recordings takes. */
#ifndef SPROF_PROFILER_INPUT_OPTIONS_H
#define SPROF_PROFILER_INPUT_OPTIONS_H

#include <getopt.h>

#include "sprof/input.h"
#include "support/vec.h"

enum {
    /* A command numbers its own long options from here. */
    FIRST_COMMAND_OPTION = 512,
    /* From the calls below: there is no exit status yet. */
    KEEP_GOING = -1
};

/* Those that sprof top takes too. */
enum {
    FIRST_VIEW_OPTION = 1024,
    OPTION_NO_INLINE = FIRST_VIEW_OPTION,
    OPTION_OWN_CODE,
    OPTION_OWN_DIR,
    OPTION_FULL_NAMES,
    OPTION_SYMFS,
    OPTION_DEBUG_DIR,
    OPTION_SOURCE_MAP,
    OPTION_STATE,
    OPTION_IDLE,
};

#define LONG_OPTION(name, argument, value)                                                         \
    {                                                                                              \
        (name), argument##_argument, NULL, (value)                                                 \
    }
#define WAIT_OPTIONS                                                                               \
    LONG_OPTION("state", required, OPTION_STATE), LONG_OPTION("idle", no, OPTION_IDLE)
#define FRAME_OPTIONS                                                                              \
    LONG_OPTION("full-names", no, OPTION_FULL_NAMES),                                              \
        LONG_OPTION("no-inline", no, OPTION_NO_INLINE),                                            \
        LONG_OPTION("own-code", no, OPTION_OWN_CODE),                                              \
        LONG_OPTION("own-dir", required, OPTION_OWN_DIR)
#define PATH_OPTIONS                                                                               \
    LONG_OPTION("symfs", required, OPTION_SYMFS),                                                  \
        LONG_OPTION("debug-dir", required, OPTION_DEBUG_DIR),                                      \
        LONG_OPTION("source-map", required, OPTION_SOURCE_MAP)

struct reading_command {
    const char *name;
    const char *usage;    /* the help before the shared options */
    const char *examples; /* and after them */
    const char *short_options;
    const struct option *long_options; /* ends with a zeroed one */
    /* Takes one of the command's own options. Returns KEEP_GOING or an exit status. */
    int (*take_option)(void *context, int option, const char *value);
};

typedef SPROF_VEC(const char *) string_list;
typedef SPROF_VEC(int32_t) id_list;

/* `input` points into the rest, and into argv. */
struct input_options {
    struct sprof_input input;
    string_list paths, threads, modules, states, debug_dirs, source_maps, own_dirs;
    id_list pids, tids;
    bool has_filters;
    bool takes_name;
    const char *name; /* NULL when none was given */
};

/* Parses a whole command line, whose operands are recordings. Returns KEEP_GOING, or the exit
 * status after --help or an error. The caller clears `options` whatever the result. */
int parse_input_options(struct input_options *options, const struct reading_command *command,
                        void *context, int argc, char **argv);

/* Likewise for a command that takes every sample, and so has no filters. */
int parse_unfiltered_input_options(struct input_options *options,
                                   const struct reading_command *command, void *context, int argc,
                                   char **argv);

/* Likewise for a command whose first operand is a name. */
int parse_named_input_options(struct input_options *options, const struct reading_command *command,
                              void *context, int argc, char **argv);

/* For an option that takes the name's place: all operands are then recordings. Returns KEEP_GOING
 * or an exit status. */
int expect_no_name(struct input_options *options);
void clear_input_options(struct input_options *options);

/* For a command that parses its own line. The first returns KEEP_GOING or an exit status. */
int take_view_option(struct input_options *options, int option);
void point_input_at_lists(struct input_options *options);

/* A mistyped folder would otherwise show only as missing names. Both return KEEP_GOING or an exit
 * status. */
int check_folder(const char *option, const char *path);
int add_folder(string_list *list, const char *option, const char *path);

#endif
