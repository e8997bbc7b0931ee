/* The command line of sprof top. */
#ifndef SPROF_PROFILER_TOP_OPTIONS_H
#define SPROF_PROFILER_TOP_OPTIONS_H

#include "input_options.h"
#include "record/options.h"

struct top_arguments {
    struct record_arguments sampling;
    uint64_t refresh_ns;
    uint64_t window_ns;
    struct input_options names; /* without recordings or filters */
};

/* 0, or the exit status after a message. Clear `sampling` whatever the result. */
int parse_top_arguments(int argc, char **argv, struct top_arguments *arguments);

void print_top_help(void);

#endif
