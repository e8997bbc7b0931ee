/* The span that --time selects: from its start up to, and not including, its end. */
#ifndef SPROF_ANALYSIS_TIME_WINDOW_H
#define SPROF_ANALYSIS_TIME_WINDOW_H

#include "sprof/error.h"
#include "sprof/run.h"

struct sprof_time_bound {
    enum {
        SPROF_TIME_OPEN,
        SPROF_TIME_OFFSET, /* from the window's origin */
        SPROF_TIME_DATE,   /* Unix time */
    } kind;
    uint64_t ns;
};

/* A zeroed window holds all times. */
struct sprof_time_window {
    struct sprof_time_bound from;
    struct sprof_time_bound to;
    struct sprof_tally origin_ns;
};

bool sprof_time_window_parse(struct sprof_time_window *window, const char *text,
                             struct sprof_error *error);
bool sprof_time_window_holds(const struct sprof_time_window *window, uint64_t time_ns);

static inline bool sprof_time_window_has_offset(const struct sprof_time_window *window)
{
    return window->from.kind == SPROF_TIME_OFFSET || window->to.kind == SPROF_TIME_OFFSET;
}

static inline bool sprof_time_window_has_date(const struct sprof_time_window *window)
{
    return window->from.kind == SPROF_TIME_DATE || window->to.kind == SPROF_TIME_DATE;
}

#endif
