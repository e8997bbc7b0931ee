/* The subcommands. profiler/commands/NAME.c defines NAME_command, and the build lists them. */
#ifndef SPROF_PROFILER_COMMANDS_H
#define SPROF_PROFILER_COMMANDS_H

struct command {
    const char *name;
    const char *summary; /* one line, for sprof --help */
    /* Takes the command's name as argv[0] and returns the exit status. */
    int (*run)(int argc, char **argv);
};

#define COMMAND(name) extern const struct command name##_command;
#include "command_list.h"
#undef COMMAND

#endif
