#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "commands.h"
#include "message.h"

static const struct command *const commands[] = {
#define COMMAND(name) &name##_command,
#include "command_list.h"
#undef COMMAND
    NULL};

static void print_help(FILE *out)
{
    fputs("Usage: sprof COMMAND [OPTION...]\n\n"
          "A statistical sampling profiler for Linux.\n\n"
          "Commands:\n",
          out);
    for (const struct command *const *command = commands; *command; command++)
        fprintf(out, "  %-10s %s\n", (*command)->name, (*command)->summary);
    fputs("\nExample:\n"
          "  sprof record -- ./program input.txt\n"
          "  sprof report\n\n"
          "sprof COMMAND --help describes a command, and sprof --version prints the version.\n",
          out);
}

static int run_command(int argc, char **argv)
{
    for (const struct command *const *command = commands; *command; command++)
        if (strcasecmp(argv[0], (*command)->name) == 0)
            return (*command)->run(argc, argv);
    return usage_error(NULL, "there is no command \"%s\"", argv[0]);
}

static int dispatch(int argc, char **argv)
{
    if (argc == 0) {
        print_help(stderr);
        return EXIT_USAGE;
    }
    if (strcmp(argv[0], "--version") == 0) {
        puts("sprof " SPROF_VERSION);
        return EXIT_SUCCESS;
    }
    if (strcmp(argv[0], "help") == 0 && argc > 1) {
        static char help_flag[] = "--help";
        return run_command(2, (char *[]){argv[1], help_flag, NULL});
    }
    if (strcmp(argv[0], "help") == 0 || strcmp(argv[0], "--help") == 0 ||
        strcmp(argv[0], "-h") == 0) {
        print_help(stdout);
        return EXIT_SUCCESS;
    }
    return run_command(argc, argv);
}

int main(int argc, char **argv)
{
    int status = dispatch(argc > 0 ? argc - 1 : 0, argv + 1);
    if ((fflush(stdout) != 0 || ferror(stdout)) && status == EXIT_SUCCESS)
        return failure("cannot write to standard output: %m");
    return status;
}
