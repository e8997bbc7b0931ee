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
    string_list paths, threads, modules, debug_dirs, source_maps, own_dirs;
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
void clear_input_options(struct input_options *options);

/* A mistyped folder would otherwise show only as missing names. Both return KEEP_GOING or an exit
 * status. */
int check_folder(const char *option, const char *path);
int add_folder(string_list *list, const char *option, const char *path);

#endif
