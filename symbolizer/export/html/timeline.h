/* A profile's costs by stack, event, thread, state and span of time. */
#ifndef SPROF_EXPORT_HTML_TIMELINE_H
#define SPROF_EXPORT_HTML_TIMELINE_H

#include "analysis/profile.h"

struct sprof_timed_cell {
    uint64_t time_ns; /* from the earliest recording's start, to the start of its bucket */
    uint32_t stack;
    uint32_t event;
    uint32_t thread;
    enum sprof_thread_state state;
    struct sprof_cost cost;
};

struct sprof_timeline {
    SPROF_VEC(struct sprof_timed_cell) cells; /* by event, then stack */
    const struct sprof_profile *profile;
    uint64_t origin_ns;
    uint64_t bucket_ns;
    uint64_t first_ns;
    uint64_t last_ns;
    size_t merge_at;
    uint64_t stack_count;
    uint64_t pile_width; /* for sorting */
};

/* Reads the recordings again. The cells add up to the profile's own, which must not be split by
 * thread or CPU. The caller frees `cells` whatever the result. */
bool sprof_timeline_build(struct sprof_timeline *timeline, struct sprof_profile *profile,
                          struct sprof_error *error);

/* The bucket of a time, counted from the first that has a sample. */
uint64_t sprof_timeline_bucket(const struct sprof_timeline *timeline, uint64_t time_ns);

#endif
