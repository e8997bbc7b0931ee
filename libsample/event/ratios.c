#include "event/ratios.h"

static const struct {
    const char *event;
    const char *base;
    struct sprof_ratio ratio;
} pairs[] = {
    {"instructions", "cycles", {"per cycle", false}},
    {"branch-misses", "branches", {"of branches", true}},
    {"cache-misses", "cache-references", {"of cache references", true}},
    {"stalled-cycles-frontend", "cycles", {"of cycles", true}},
    {"stalled-cycles-backend", "cycles", {"of cycles", true}},
    {"L1-dcache-load-misses", "L1-dcache-loads", {"of L1 data loads", true}},
    {"L1-icache-load-misses", "L1-icache-loads", {"of L1 instruction loads", true}},
    {"LLC-load-misses", "LLC-loads", {"of last-level loads", true}},
    {"dTLB-load-misses", "dTLB-loads", {"of data TLB loads", true}},
    {"iTLB-load-misses", "iTLB-loads", {"of instruction TLB loads", true}},
};

static bool counts(const struct sprof_event_request *request, const char *name)
{
    struct perf_event_attr generic;
    return request->refusal == 0 && sprof_encode_generic(name, &generic) &&
           request->attr.type == generic.type &&
           (request->attr.config & PERF_HW_EVENT_MASK) == generic.config;
}

static bool see_same_work(const sprof_event_requests *events, size_t first, size_t other)
{
    size_t count = sprof_event_part_count(events, first);
    bool same = count == sprof_event_part_count(events, other);
    for (size_t i = 0; same && i < count; i++) {
        const struct sprof_event_request *left = &events->items[first + i];
        const struct sprof_event_request *right = &events->items[other + i];
        same = left->core == right->core && left->attr.exclude_user == right->attr.exclude_user &&
               left->attr.exclude_kernel == right->attr.exclude_kernel;
    }
    return same;
}

const struct sprof_ratio *sprof_find_ratio(const sprof_event_requests *events, size_t first,
                                           size_t *base)
{
    for (size_t pair = 0; pair < SPROF_COUNT_OF(pairs); pair++) {
        if (!counts(&events->items[first], pairs[pair].event))
            continue;
        for (*base = 0; *base < events->count; *base += sprof_event_part_count(events, *base))
            if (counts(&events->items[*base], pairs[pair].base) &&
                see_same_work(events, first, *base))
                return &pairs[pair].ratio;
    }
    return NULL;
}
