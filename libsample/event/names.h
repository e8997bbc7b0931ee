/* What an event's name means to the kernel. */
#ifndef SPROF_EVENT_NAMES_H
#define SPROF_EVENT_NAMES_H

#include <linux/perf_event.h>

#include "sprof/error.h"

/* Sets the type and configs of `attr` from a name in any letter case. Success says nothing about
 * whether this machine can count the event. */
bool sprof_event_encode(const char *name, struct perf_event_attr *attr, struct sprof_error *error);

static inline bool sprof_event_is_software(const struct perf_event_attr *attr,
                                           enum perf_sw_ids which)
{
    return attr->type == PERF_TYPE_SOFTWARE && attr->config == which;
}

static inline bool sprof_event_is_clock(const struct perf_event_attr *attr)
{
    return sprof_event_is_software(attr, PERF_COUNT_SW_CPU_CLOCK) ||
           sprof_event_is_software(attr, PERF_COUNT_SW_TASK_CLOCK);
}

#endif
