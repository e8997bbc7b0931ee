/* The names that perf gives the kernel's generic events, in any letter case. */
#ifndef SPROF_EVENT_NAMES_H
#define SPROF_EVENT_NAMES_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>

#define SPROF_MAX_EVENT_NAME 256

/* Takes names that last only for the call. Returning false stops the listing. */
struct sprof_name_visitor {
    void *context;
    bool (*visit)(void *context, const char *name, const char *source, const char *description);
};

/* Sets the type and config of `attr`. Success says nothing about whether this machine can count
 * the event. */
bool sprof_encode_generic(const char *name, struct perf_event_attr *attr);

/* Such as r00c4. */
bool sprof_parse_raw_code(const char *name, __u64 *config);

bool sprof_visit_generic_names(struct sprof_name_visitor visitor);

/* The upper half of such an event's config chooses among the PMUs of a hybrid CPU. */
static inline bool sprof_event_is_generic(const struct perf_event_attr *attr)
{
    return attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE;
}

static inline bool sprof_event_is_hardware(const struct perf_event_attr *attr,
                                           enum perf_hw_id which)
{
    return attr->type == PERF_TYPE_HARDWARE && (attr->config & PERF_HW_EVENT_MASK) == which;
}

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

static inline bool sprof_event_is_probe(const struct perf_event_attr *attr)
{
    return sprof_event_is_software(attr, PERF_COUNT_SW_BPF_OUTPUT);
}

static inline bool sprof_event_uses_counter(const struct perf_event_attr *attr)
{
    return attr->type != PERF_TYPE_SOFTWARE && attr->type != PERF_TYPE_TRACEPOINT;
}

#endif
