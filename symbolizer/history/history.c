#include "history/history.h"

#include "history/range.h"

struct sprof_position sprof_position_of(const struct sprof_catalog *catalog, uint32_t location)
{
    const struct sprof_location *found = sprof_catalog_location(catalog, location);
    return (struct sprof_position){found->module, found->offset};
}

static int compare_positions(struct sprof_position a, struct sprof_position b)
{
    return a.module != b.module ? SPROF_COMPARE(a.module, b.module)
                                : SPROF_COMPARE(a.offset, b.offset);
}

static int compare_edges(const void *left, const void *right)
{
    const struct sprof_edge_count *a = left;
    const struct sprof_edge_count *b = right;
    int sign = compare_positions(a->from, b->from);
    return sign ? sign : compare_positions(a->to, b->to);
}

size_t sprof_history_first_edge(const struct sprof_history *history, struct sprof_position from)
{
    size_t low = 0;
    for (size_t high = history->edges.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (compare_positions(history->edges.items[middle].from, from) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool is_stepped(const struct sprof_profile *profile, uint32_t event)
{
    for (size_t i = 0; i < profile->recordings.count; i++) {
        const struct sprof_recording *recording = &profile->recordings.items[i];
        for (size_t index = 0; index < recording->events.count; index++)
            if (recording->events.items[index].profile_event == event &&
                recording->run.events[index].flags & SPROF_EVENT_IS_STEPPED)
                return true;
    }
    return false;
}

static uint32_t choose_event(const struct sprof_profile *profile)
{
    const struct sprof_history_tally *tallies = profile->links.tallies;
    if (tallies[profile->lead_event].samples > 0)
        return profile->lead_event;
    uint32_t chosen = SPROF_NO_ID;
    for (uint32_t event = 0; event < profile->events.count; event++)
        if (tallies[event].samples > 0 && (chosen == SPROF_NO_ID || is_stepped(profile, event)))
            chosen = event;
    return chosen;
}

/* The two locations that bound the range between two edges. */
static struct sprof_edge range_key(const struct sprof_catalog *catalog, uint32_t older,
                                   uint32_t newer)
{
    return (struct sprof_edge){sprof_catalog_edge(catalog, older)->to,
                               sprof_catalog_edge(catalog, newer)->from};
}

struct sprof_range_count *sprof_history_range(const struct sprof_history *history,
                                              const struct sprof_sample *sample, uint32_t index)
{
    if (!sprof_follows_older(sample, index))
        return NULL;
    const struct sprof_branch *branch = &sample->branches[index];
    struct sprof_edge key =
        range_key(history->code->profile->catalog, branch[1].edge, branch->edge);
    return sprof_map_find(&history->ranges, &key, sizeof(key));
}

static bool add_range(struct sprof_history *history, const struct sprof_link *link)
{
    const struct sprof_catalog *catalog = history->code->profile->catalog;
    const struct sprof_link_key *ends = sprof_map_key(link);
    struct sprof_edge key = range_key(catalog, ends->older, ends->edge);
    bool added;
    struct sprof_range_count *range = sprof_map_put(&history->ranges, &key, sizeof(key), &added);
    if (!range)
        return false;
    if (added) {
        range->start = sprof_position_of(catalog, key.from);
        range->last = sprof_position_of(catalog, key.to);
        sprof_judge_range(history->code, range,
                          sprof_is_in_kernel(catalog, sprof_catalog_edge(catalog, ends->edge)->to));
    }
    range->count += link->count;
    range->doubled += link->doubled;
    range->timed += link->timed;
    range->cycles += link->cycles;
    range->weight += link->weight;
    return true;
}

/* Some Intel CPUs write the newest entry twice, which looks like a round of a tight loop. A real
 * one shows further back in the histories too. */
static void settle_ranges(struct sprof_history *history)
{
    for (size_t i = 0; i < sprof_map_count(&history->ranges); i++) {
        struct sprof_range_count *range = sprof_map_at(&history->ranges, i);
        if (range->verdict == SPROF_RANGE_UNCHECKED && range->doubled == range->count)
            range->verdict = SPROF_RANGE_REJECTED;
        history->range_counts[range->verdict] += range->count;
    }
}

/* Turns counts by edge id into a sorted list of the edges that were taken. */
static void list_edges(struct sprof_history *history)
{
    const struct sprof_catalog *catalog = history->code->profile->catalog;
    size_t kept = 0;
    for (uint32_t id = 0; id < history->edges.count; id++) {
        struct sprof_edge_count edge = history->edges.items[id];
        edge.from = sprof_position_of(catalog, sprof_catalog_edge(catalog, id)->from);
        edge.to = sprof_position_of(catalog, sprof_catalog_edge(catalog, id)->to);
        if (edge.taken > 0)
            history->edges.items[kept++] = edge;
    }
    history->edges.count = kept;
    sprof_vec_sort(&history->edges, compare_edges);
}

bool sprof_history_build(struct sprof_history *history, struct sprof_code *code,
                         struct sprof_error *error)
{
    const struct sprof_profile *profile = code->profile;
    *history = (struct sprof_history){.code = code,
                                      .event = choose_event(profile),
                                      .ranges = SPROF_MAP_OF(struct sprof_range_count)};
    history->is_stepped = history->event != SPROF_NO_ID && is_stepped(profile, history->event);
    if (!sprof_vec_resize(&history->edges, sprof_catalog_count(profile->catalog, SPROF_EDGES)))
        return sprof_out_of_memory(error);
    for (size_t i = 0; i < sprof_map_count(&profile->links.all); i++) {
        const struct sprof_link *link = sprof_map_at(&profile->links.all, i);
        const struct sprof_link_key *key = sprof_map_key(link);
        if (key->event != history->event)
            continue;
        struct sprof_edge_count *edge = &history->edges.items[key->edge];
        if (edge->taken == 0)
            edge->kind = sprof_branch_kind_of(code, key->edge, link->type);
        edge->taken += link->count;
        if (link->judged > 0)
            sprof_tally_add(&edge->mispredicted, link->mispredicted);
        if (key->older != SPROF_NO_ID && !add_range(history, link))
            return sprof_out_of_memory(error);
    }
    settle_ranges(history);
    list_edges(history);
    return !code->failed || sprof_out_of_memory(error);
}

void sprof_history_clear(struct sprof_history *history)
{
    sprof_vec_free(&history->edges);
    sprof_map_clear(&history->ranges);
}

bool sprof_history_require(const struct sprof_history *history, struct sprof_error *error)
{
    const struct sprof_profile *profile = history->code->profile;
    if (history->event == SPROF_NO_ID && sprof_catalog_count(profile->catalog, SPROF_EDGES) > 0)
        return sprof_fail(error, "no sample with branch history passes the filters: --by thread "
                                 "and --by function list what there is");
    if (history->event == SPROF_NO_ID)
        return sprof_fail(error,
                          "%s has no branch history: record with -b on a CPU that has LBR or BRBE, "
                          "or with --branches step on x86-64",
                          profile->recordings.count == 1 ? profile->recordings.items[0].path
                                                         : "the input");
    if (profile->input->event && history->event != profile->lead_event)
        return sprof_fail(error, "the samples of %s have no branch history: try --event %s",
                          profile->events.items[profile->lead_event].name,
                          profile->events.items[history->event].name);
    return true;
}
