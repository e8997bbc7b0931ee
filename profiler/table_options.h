/* The options of the commands that print tables. */
#ifndef SPROF_PROFILER_TABLE_OPTIONS_H
#define SPROF_PROFILER_TABLE_OPTIONS_H

#include "input_options.h"
#include "sprof/report.h"

enum {
    OPTION_BY = FIRST_COMMAND_OPTION,
    OPTION_FORMAT,
    OPTION_TOP,
    OPTION_ORDER,
    FIRST_OPTION_AFTER_TABLE
};

#define TABLE_OPTIONS                                                                              \
    {"by", required_argument, NULL, OPTION_BY},                                                    \
        {"format", required_argument, NULL, OPTION_FORMAT},                                        \
        {"top", required_argument, NULL, OPTION_TOP},                                              \
    {                                                                                              \
        "order", required_argument, NULL, OPTION_ORDER                                             \
    }

/* Returns KEEP_GOING or an exit status. */
int take_table_option(struct sprof_report_options *options, const char *command, int option,
                      const char *value);

/* Sets the size and colour from standard output. */
void measure_terminal(struct sprof_report_options *options);

#endif
