/* The command line of sprof record, whose targets, events and stack options sprof top shares. */
#ifndef SPROF_PROFILER_RECORD_OPTIONS_H
#define SPROF_PROFILER_RECORD_OPTIONS_H

#include <getopt.h>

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
    bool branch_any;      /* -b was given */
    bool quiet;
    bool help;
};

#define SHARED_SHORT_OPTIONS "+:e:c:F:p:t:C:G:agh"

enum {
    MAX_OWN_OPTIONS = 32,
    NOT_OWN_OPTION = -1
};

/* What one command adds to the shared options. */
struct dialect {
    const char *command;
    const char *short_options;               /* starts with SHARED_SHORT_OPTIONS */
    const struct option *long_options;       /* ends with a zeroed one */
    int (*apply)(void *context, int option); /* may be NULL, or return NOT_OWN_OPTION */
    void *context;
    bool only_counts; /* it shares just -e, -p, -t, -h, --no-children and --duration */
};

/* These three return 0, or the exit status after a message. Clear the arguments whatever the
 * result. The first is for a dialect's `apply`. */
int set_time(const char *flag, const char *text, uint64_t *ns);
int parse_sampling_arguments(int argc, char **argv, const struct dialect *spoken,
                             struct record_arguments *arguments);
int parse_record_arguments(int argc, char **argv, struct record_arguments *arguments);
void clear_record_arguments(struct record_arguments *arguments);

void print_record_help(void);

#endif
