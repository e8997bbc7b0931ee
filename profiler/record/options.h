/* The command line of sprof record. */
#ifndef SPROF_PROFILER_RECORD_OPTIONS_H
#define SPROF_PROFILER_RECORD_OPTIONS_H

#include "pusher.h"
#include "sprof/recorder.h"
#include "support/vec.h"

struct record_arguments {
    struct sprof_record_options options; /* points into argv and the lists below */
    SPROF_VEC(const char *) event_lists;
    SPROF_VEC(int32_t) ids;
    SPROF_VEC(const char *) labels;
    const char *push_url; /* or NULL */
    struct pusher pusher; /* takes the finished files, once started */
    bool quiet;
    bool help;
};

/* 0, or the exit status after a message. Clear the arguments whatever the result. */
int parse_record_arguments(int argc, char **argv, struct record_arguments *arguments);
void clear_record_arguments(struct record_arguments *arguments);

void print_record_help(void);

#endif
