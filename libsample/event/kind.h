/* All that depends on what kind of thing an event counts. */
#ifndef SPROF_EVENT_KIND_H
#define SPROF_EVENT_KIND_H

#include <linux/perf_event.h>

#include "sprof/run.h"

/* At most one of the two is set. */
struct sprof_rate {
    uint64_t frequency;
    uint64_t period;
};

struct sprof_event_kind {
    enum sprof_event_unit unit;
    struct sprof_rate default_rate;
    uint64_t fields;   /* the optional PERF_SAMPLE_* bits that it has if the options want them */
    bool needs_kernel; /* without kernel mode it would open, and never fire */
};

const struct sprof_event_kind *sprof_kind_of(const struct perf_event_attr *attr);

#endif
