#include "event/describe.h"

/* What a generic event counts on a vendor's CPUs. "" when its name says it all. */
static const char *event_meaning(enum sprof_vendor vendor, const struct perf_event_attr *attr)
{
    static const struct {
        const char *misses;
        const char *references;
    } caches[] = {
        [SPROF_VENDOR_UNKNOWN] = {"", ""},
        [SPROF_VENDOR_INTEL] = {"last-level cache misses", "last-level cache accesses"},
        [SPROF_VENDOR_AMD] = {"L2 cache misses, of instructions and data",
                              "L2 cache accesses, of instructions and data"},
        [SPROF_VENDOR_ARM] = {"L1 data cache refills", "L1 data cache accesses"},
    };
    if (sprof_event_is_hardware(attr, PERF_COUNT_HW_CACHE_MISSES))
        return caches[vendor].misses;
    return sprof_event_is_hardware(attr, PERF_COUNT_HW_CACHE_REFERENCES) ? caches[vendor].references
                                                                         : "";
}

struct sprof_event sprof_describe_event(enum sprof_vendor vendor,
                                        const struct sprof_event_request *request)
{
    const struct perf_event_attr *attr = &request->attr;
    struct sprof_event event = {.name = request->name,
                                .meaning = event_meaning(vendor, attr),
                                .type = attr->type,
                                .config = attr->config,
                                .period = attr->freq ? 0 : attr->sample_period,
                                .frequency = attr->freq ? attr->sample_freq : 0,
                                .branch_filter = attr->branch_sample_type,
                                .precise = attr->precise_ip};
    if (sprof_event_is_clock(attr))
        event.flags |= SPROF_EVENT_IS_CLOCK;
    if (sprof_event_is_hardware(attr, PERF_COUNT_HW_CPU_CYCLES))
        event.flags |= SPROF_EVENT_IS_CYCLES;
    if (attr->exclude_kernel)
        event.flags |= SPROF_EVENT_NO_KERNEL;
    if (attr->exclude_user)
        event.flags |= SPROF_EVENT_NO_USER;
    if (request->count_only)
        event.flags |= SPROF_EVENT_COUNT_ONLY;
    return event;
}
