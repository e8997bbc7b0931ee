#include "stat/counts.h"

#include "event/ratios.h"

static struct sprof_event_totals gain_of(const struct sprof_counters *counters,
                                         const struct sprof_event_totals *before, size_t recipe)
{
    struct sprof_event_totals gain = counters->totals.items[recipe];
    if (before) {
        gain.counted -= before[recipe].counted;
        gain.enabled_ns -= before[recipe].enabled_ns;
        gain.running_ns -= before[recipe].running_ns;
    }
    return gain;
}

static uint32_t events_before(const sprof_event_requests *events, size_t part)
{
    uint32_t count = 0;
    for (size_t i = 0; i < part; i += sprof_event_part_count(events, i))
        count++;
    return count;
}

static struct sprof_count count_of(const struct sprof_counters *counters,
                                   const struct sprof_event_totals *before, size_t first,
                                   uint64_t cpu_ns)
{
    const sprof_event_requests *events = &counters->plan->events;
    const struct sprof_event_request *request = &events->items[first];
    size_t end = first + sprof_event_part_count(events, first);
    struct sprof_count count = {.event = &counters->run->events[first]};
    for (size_t i = 0; i < counters->setup->recipes.count; i++) {
        uint32_t event = counters->setup->recipes.items[i].event;
        if (event < first || event >= end)
            continue;
        struct sprof_event_totals gain = gain_of(counters, before, i);
        sprof_tally_add(&count.counted, gain.counted);
        count.running_ns += gain.running_ns;
    }
    /* Not its own enabled time, from which older kernels drop the last wait of each thread. */
    bool may_wait = sprof_event_uses_counter(&request->attr) &&
                    sprof_plan_covers_all_cores(counters->plan, first);
    count.enabled_ns = may_wait ? SPROF_MAX(cpu_ns, count.running_ns) : count.running_ns;

    size_t base;
    count.ratio = sprof_find_ratio(events, first, &base);
    if (count.ratio) {
        count.base = events_before(events, base);
        count.is_grouped_with_base =
            request->group != 0 && request->group == events->items[base].group;
    }
    return count;
}

void sprof_gather_counts(const struct sprof_counters *counters,
                         const struct sprof_event_totals *before, struct sprof_counts *counts)
{
    for (size_t i = 0; i < counters->setup->recipes.count; i++)
        if (counters->setup->recipes.items[i].keeps_time)
            counts->cpu_ns = gain_of(counters, before, i).running_ns;
    const sprof_event_requests *events = &counters->plan->events;
    counts->count = 0;
    for (size_t first = 0; first < events->count; first += sprof_event_part_count(events, first))
        counts->items[counts->count++] = count_of(counters, before, first, counts->cpu_ns);
}
