/* What the event that took the histories counts, which decides what one history stands for. */
#ifndef SPROF_HISTORY_SCALE_H
#define SPROF_HISTORY_SCALE_H

#include "history/history.h"

enum sprof_scale {
    SPROF_SCALE_RELATIVE,       /* anything but branches, or an unknown period */
    SPROF_SCALE_TAKEN_BRANCHES, /* a period is that many ranges */
    SPROF_SCALE_ALL_BRANCHES,   /* a period is that many branch instructions, taken or not */
};

/* `run` is the event's own. */
enum sprof_scale sprof_scale_of_event(const struct sprof_run *run, const struct sprof_event *event);

/* For a history that has an event. */
enum sprof_scale sprof_scale_of_history(const struct sprof_history *history);

#endif
