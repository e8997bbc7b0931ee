#include "export/html/timeline.h"

#include <math.h>

#include "analysis/states.h"
#include "load/load.h"
#include "support/clock.h"

enum {
    MOST_BUCKETS = 256,
    /* Past this many cells, buckets widen until there are this few. */
    MOST_CELLS = 1 << 20,
    FEWEST_BUCKETS = 16,
    FIRST_MERGE = 1 << 16,
    PILES = 1 << 12,
};

uint64_t sprof_timeline_bucket(const struct sprof_timeline *timeline, uint64_t time_ns)
{
    return time_ns / timeline->bucket_ns - timeline->first_ns / timeline->bucket_ns;
}

static int by_event_and_stack(const struct sprof_timed_cell *a, const struct sprof_timed_cell *b)
{
    return a->event != b->event ? SPROF_COMPARE(a->event, b->event)
                                : SPROF_COMPARE(a->stack, b->stack);
}

static int by_key(const void *left, const void *right)
{
    const struct sprof_timed_cell *a = left;
    const struct sprof_timed_cell *b = right;
    int sign = by_event_and_stack(a, b);
    if (sign != 0)
        return sign;
    if (a->thread != b->thread)
        return SPROF_COMPARE(a->thread, b->thread);
    return a->state != b->state ? SPROF_COMPARE(a->state, b->state)
                                : SPROF_COMPARE(a->time_ns, b->time_ns);
}

/* It never falls as the event and stack rise. */
static size_t pile_of(const struct sprof_timeline *timeline, const struct sprof_timed_cell *cell)
{
    /* A recording that changes under the replay can bring new stacks, until the replay fails. */
    uint64_t key = (uint64_t)cell->event * timeline->stack_count + cell->stack;
    return SPROF_MIN(key / timeline->pile_width, PILES - 1);
}

/* Deals the cells into piles first, in place: one qsort of them all takes twice as long. */
static void sort_cells(struct sprof_timeline *timeline)
{
    struct sprof_timed_cell *cells = timeline->cells.items;
    size_t ends[PILES] = {0};
    size_t next[PILES];
    for (size_t i = 0; i < timeline->cells.count; i++)
        ends[pile_of(timeline, &cells[i])]++;
    for (size_t pile = 0, start = 0; pile < PILES; start = ends[pile++]) {
        next[pile] = start;
        ends[pile] += start;
    }
    for (size_t pile = 0, start = 0; pile < PILES; start = ends[pile++]) {
        while (next[pile] < ends[pile]) {
            struct sprof_timed_cell cell = cells[next[pile]];
            size_t *place = &next[pile_of(timeline, &cell)];
            cells[next[pile]] = cells[*place];
            cells[(*place)++] = cell;
        }
        if (ends[pile] - start > 1)
            qsort(&cells[start], ends[pile] - start, sizeof(*cells), by_key);
    }
}

/* Buckets only double, so a wider one holds whole earlier ones, and sorted cells stay sorted. */
static void merge_neighbours(struct sprof_timeline *timeline)
{
    struct sprof_timed_cell *cells = timeline->cells.items;
    size_t kept = 0;
    for (size_t i = 0; i < timeline->cells.count; i++) {
        cells[i].time_ns -= cells[i].time_ns % timeline->bucket_ns;
        if (kept > 0 && by_key(&cells[kept - 1], &cells[i]) == 0)
            sprof_costs_add(&cells[kept - 1].cost, &cells[i].cost, 1);
        else
            cells[kept++] = cells[i];
    }
    timeline->cells.count = kept;
}

static void merge_cells(struct sprof_timeline *timeline)
{
    sort_cells(timeline);
    merge_neighbours(timeline);
    while (timeline->cells.count > MOST_CELLS &&
           sprof_timeline_bucket(timeline, timeline->last_ns) / 2 >= FEWEST_BUCKETS) {
        timeline->bucket_ns *= 2;
        merge_neighbours(timeline);
    }
    timeline->merge_at = SPROF_MAX(FIRST_MERGE, 2 * timeline->cells.count);
}

static void cover(struct sprof_timeline *timeline, uint64_t first_ns, uint64_t last_ns)
{
    if (timeline->cells.count == 0 || first_ns < timeline->first_ns)
        timeline->first_ns = first_ns;
    timeline->last_ns = SPROF_MAX(timeline->last_ns, last_ns);
    while (sprof_timeline_bucket(timeline, timeline->last_ns) >= MOST_BUCKETS)
        timeline->bucket_ns *= 2;
}

static bool take_sample(void *context, const struct sprof_sample *sample, struct sprof_error *error)
{
    struct sprof_timeline *timeline = context;
    const struct sprof_catalog *catalog = timeline->profile->catalog;
    struct sprof_sample offset = *sample;
    offset.time_ns = SPROF_MAX(sample->time_ns, timeline->origin_ns) - timeline->origin_ns;
    uint64_t length_ns = SPROF_MIN(sprof_sample_length_ns(catalog, sample), offset.time_ns);
    cover(timeline, offset.time_ns - length_ns, offset.time_ns - (length_ns > 0));
    struct sprof_timed_cell cell = {.stack =
                                        sprof_own_stack(&timeline->profile->own, sample->stack),
                                    .event = sample->event,
                                    .thread = sample->thread,
                                    .state = sprof_state_of(catalog, sample->attributes)};
    struct sprof_piece piece = sprof_pieces_of(catalog, &offset, 0);
    while (sprof_next_piece(&piece, timeline->bucket_ns)) {
        cell.time_ns = piece.time_ns;
        cell.cost = piece.cost;
        if (!sprof_vec_push(&timeline->cells, cell))
            return sprof_out_of_memory(error);
    }
    if (timeline->cells.count >= timeline->merge_at)
        merge_cells(timeline);
    return true;
}

/* Takes the part of `wanted` that `part` is of `seen`, out of both, so that nothing is left over.
 */
static uint64_t take_share(uint64_t part, uint64_t *seen, uint64_t *wanted)
{
    uint64_t share = part < *seen ? (uint64_t)((__uint128_t)*wanted * part / *seen) : *wanted;
    *seen -= part;
    *wanted -= share;
    return share;
}

/* A profile scales counts for time off the counter, and counts no samples for an event that is
 * read at another's. Dividing its costs among the cells keeps both. */
static void adopt_costs(struct sprof_timeline *timeline, const struct sprof_profile *profile)
{
    struct sprof_timed_cell *cells = timeline->cells.items;
    for (size_t first = 0, end = 0; first < timeline->cells.count;) {
        struct sprof_cost seen = {0};
        struct sprof_cost wanted =
            sprof_profile_self(profile, cells[first].stack)[cells[first].event];
        while (end < timeline->cells.count && by_event_and_stack(&cells[first], &cells[end]) == 0)
            sprof_costs_add(&seen, &cells[end++].cost, 1);
        for (; first < end; first++) {
            struct sprof_cost *cost = &cells[first].cost;
            cost->samples = take_share(cost->samples, &seen.samples, &wanted.samples);
            double unscaled = (double)cost->count;
            cost->count = take_share(cost->count, &seen.count, &wanted.count);
            if (unscaled > 0)
                cost->variance *= pow((double)cost->count / unscaled, 2);
        }
    }
}

bool sprof_timeline_build(struct sprof_timeline *timeline, struct sprof_profile *profile,
                          struct sprof_error *error)
{
    uint64_t stack_count = sprof_catalog_count(profile->catalog, SPROF_STACKS);
    *timeline =
        (struct sprof_timeline){.profile = profile,
                                .stack_count = stack_count,
                                .pile_width = profile->events.count * stack_count / PILES + 1,
                                .origin_ns = profile->window.origin_ns.value,
                                .bucket_ns = SPROF_NS_PER_MS,
                                .merge_at = FIRST_MERGE};
    if (!sprof_profile_replay(profile, (struct sprof_sink){timeline, take_sample}, "--format html",
                              error))
        return false;
    merge_cells(timeline);
    adopt_costs(timeline, profile);
    return true;
}
