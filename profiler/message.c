#include "message.h"

#include <getopt.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "progress.h"
#include "support/text.h"

__attribute__((format(printf, 2, 0))) static void print_line(const char *suffix, const char *format,
                                                             va_list arguments)
{
    char *text;
    if (vasprintf(&text, format, arguments) < 0)
        text = NULL;
    char *printable = text ? sprof_text_printable(text) : NULL;
    progress_hide();
    fprintf(stderr, "sprof: %s%s\n", printable ? printable : "out of memory", suffix);
    progress_resume();
    free(printable);
    free(text);
}

void notice(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_line("", format, arguments);
    va_end(arguments);
}

int failure(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_line("", format, arguments);
    va_end(arguments);
    return EXIT_FAILURE;
}

int usage_error(const char *command, const char *format, ...)
{
    char suffix[64];
    snprintf(suffix, sizeof(suffix), " (see sprof %s%s--help)", command ? command : "",
             command ? " " : "");
    va_list arguments;
    va_start(arguments, format);
    print_line(suffix, format, arguments);
    va_end(arguments);
    return EXIT_USAGE;
}

int option_error(const char *command, int getopt_result, char **argv)
{
    const char *typed = argv[optind - 1];
    if (getopt_result == ':')
        return usage_error(command, "%s needs a value", typed);
    if (optopt > 0 && strncmp(typed, "--", 2) != 0)
        return usage_error(command, "unknown option -%c", optopt);
    return usage_error(command, "unknown option %s", typed);
}
