/* Lines for the user on standard error, as "sprof: TEXT". Control characters in them are escaped,
 * since paths and names come from outside. */
#ifndef SPROF_PROFILER_MESSAGE_H
#define SPROF_PROFILER_MESSAGE_H

enum {
    EXIT_USAGE = 2
};

void notice(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Returns EXIT_FAILURE. */
int failure(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Adds where to find help on `command` (NULL: on sprof itself), and returns EXIT_USAGE. */
int usage_error(const char *command, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* The usage error for a '?' or ':' from getopt_long, whose option string has a leading ':'. */
int option_error(const char *command, int getopt_result, char **argv);

#endif
