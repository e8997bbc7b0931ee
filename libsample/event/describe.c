#include "event/describe.h"

#include "event/kind.h"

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

static uint32_t flags_of(const struct perf_event_attr *attr)
{
    static const uint32_t of_unit[] = {[SPROF_UNIT_COUNT] = 0,
                                       [SPROF_UNIT_CPU_NS] = SPROF_EVENT_IS_CLOCK,
                                       [SPROF_UNIT_WALL_NS] = SPROF_EVENT_IS_WALL_CLOCK,
                                       [SPROF_UNIT_CYCLES] = SPROF_EVENT_IS_CYCLES};
    uint32_t flags = of_unit[sprof_kind_of(attr)->unit];
    if (attr->exclude_kernel)
        flags |= SPROF_EVENT_NO_KERNEL;
    if (attr->exclude_user)
        flags |= SPROF_EVENT_NO_USER;
    return flags;
}

static uint64_t branch_filter_of(const struct perf_event_attr *attr)
{
    if (!(attr->sample_type & PERF_SAMPLE_BRANCH_STACK))
        return 0;
    /* A filter of 0 would mean no history, and decoded traces give none. */
    return attr->branch_sample_type ? attr->branch_sample_type : PERF_SAMPLE_BRANCH_ANY;
}

struct sprof_event sprof_describe_attr(const char *name, const struct perf_event_attr *attr)
{
    return (struct sprof_event){.name = name,
                                .meaning = "",
                                .type = attr->type,
                                .config = attr->config,
                                .period = attr->freq ? 0 : attr->sample_period,
                                .frequency = attr->freq ? attr->sample_freq : 0,
                                .branch_filter = branch_filter_of(attr),
                                .precise = attr->precise_ip,
                                .flags = flags_of(attr)};
}

struct sprof_event sprof_describe_request(enum sprof_vendor vendor,
                                          const struct sprof_event_request *request)
{
    struct sprof_event event = sprof_describe_attr(request->name, &request->attr);
    event.meaning = event_meaning(vendor, &request->attr);
    /* The period is only sprof's means to the frequency that was asked for. */
    if (request->is_paced && !request->count_only && sprof_event_unit(&event) != SPROF_UNIT_COUNT) {
        event.period = 0;
        event.frequency = request->rate_hz;
    }
    if (request->count_only)
        event.flags |= SPROF_EVENT_COUNT_ONLY;
    return event;
}

struct sprof_event sprof_describe_wall_clock(uint64_t frequency)
{
    return (struct sprof_event){.name = SPROF_WALL_CLOCK_NAME,
                                .meaning = "",
                                .type = PERF_TYPE_SOFTWARE,
                                .config = PERF_COUNT_SW_DUMMY,
                                .frequency = frequency,
                                .flags = SPROF_EVENT_IS_WALL_CLOCK};
}
