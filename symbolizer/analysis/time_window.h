/* The span that --time selects: from its start up to, and not including, its end. */
#ifndef SPROF_ANALYSIS_TIME_WINDOW_H
#define SPROF_ANALYSIS_TIME_WINDOW_H

#include "sprof/error.h"
#include "sprof/run.h"

enum sprof_time_kind {
    SPROF_TIME_OPEN,
    SPROF_TIME_OFFSET, /* from the window's origin */
    SPROF_TIME_DATE,   /* Unix time */
    SPROF_TIME_OF_DAY, /* from midnight, until its day is chosen */
};

struct sprof_time_bound {
    enum sprof_time_kind kind;
    bool is_utc; /* of a time of day, which is otherwise local */
    uint64_t ns;
};

/* A zeroed window holds all times. */
struct sprof_time_window {
    struct sprof_time_bound from;
    struct sprof_time_bound to;
    struct sprof_tally origin_ns; /* the earliest recording's start */
};

bool sprof_time_window_parse(struct sprof_time_window *window, const char *text,
                             struct sprof_error *error);

/* Turns times of day into dates: on the last day on which the window meets the time from the origin
 * to `end_ns`, or else on the day that brings it nearest. */
void sprof_time_window_choose_day(struct sprof_time_window *window, uint64_t end_ns);

/* These three are for a window with no time of day left in it. */
uint64_t sprof_time_window_start(const struct sprof_time_window *window);
uint64_t sprof_time_window_end(const struct sprof_time_window *window); /* UINT64_MAX when open */
bool sprof_time_window_holds(const struct sprof_time_window *window, uint64_t time_ns);

static inline bool sprof_time_window_has(const struct sprof_time_window *window,
                                         enum sprof_time_kind kind)
{
    return window->from.kind == kind || window->to.kind == kind;
}

static inline bool sprof_time_window_has_date(const struct sprof_time_window *window)
{
    return sprof_time_window_has(window, SPROF_TIME_DATE);
}

#endif
