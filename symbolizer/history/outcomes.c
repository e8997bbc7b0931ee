#include "history/outcomes.h"

#include "history/range.h"

struct counting {
    struct sprof_map *outcomes;
    uint64_t range_count;
    bool failed;
};

static void add(struct counting *counting, struct sprof_position branch, struct sprof_outcomes more)
{
    struct sprof_outcomes *sum = sprof_map_put(counting->outcomes, &branch, sizeof(branch), NULL);
    counting->failed |= !sum;
    if (sum) {
        sum->taken += more.taken;
        sum->not_taken += more.not_taken;
        sum->taken_in_ranges += more.taken_in_ranges;
    }
}

static void add_untaken(void *context, struct sprof_position branch)
{
    struct counting *counting = context;
    add(counting, branch, (struct sprof_outcomes){.not_taken = counting->range_count});
}

bool sprof_count_outcomes(const struct sprof_history *history, struct sprof_map *outcomes)
{
    *outcomes = SPROF_MAP_OF(struct sprof_outcomes);
    struct counting counting = {.outcomes = outcomes};
    for (size_t i = 0; i < history->edges.count; i++) {
        const struct sprof_edge_count *edge = &history->edges.items[i];
        add(&counting, edge->from, (struct sprof_outcomes){.taken = edge->taken});
    }
    for (size_t i = 0; i < sprof_map_count(&history->ranges); i++) {
        const struct sprof_range_count *range = sprof_map_at(&history->ranges, i);
        if (range->verdict == SPROF_RANGE_REJECTED)
            continue;
        add(&counting, range->last, (struct sprof_outcomes){.taken_in_ranges = range->count});
        counting.range_count = range->count;
        sprof_visit_untaken(history, range, add_untaken, &counting);
    }
    return !counting.failed;
}
