/* The command line of sprof stat. */
#ifndef SPROF_PROFILER_STAT_OPTIONS_H
#define SPROF_PROFILER_STAT_OPTIONS_H

#include "record/options.h"
#include "sprof/stat.h"

struct stat_arguments {
    struct record_arguments shared;
    struct sprof_counting_options counting; /* points into `shared` */
    struct sprof_stat_options printing;
    uint64_t runs;
    uint64_t interval_ns; /* 0: none */
};

/* 0, or the exit status after a message. Clear `shared` whatever the result. */
int parse_stat_arguments(int argc, char **argv, struct stat_arguments *arguments);

void print_stat_help(void);

#endif
