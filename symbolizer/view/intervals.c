#include "view/intervals.h"

#include <math.h>

#include "analysis/counts.h"
#include "analysis/states.h"
#include "load/load.h"
#include "summary/coverage.h"
#include "support/clock.h"
#include "table/charge.h"

/* A spike of twice this fills a slice wherever it starts. */
#define SLICE_NS (100 * SPROF_NS_PER_MS)

enum {
    USUAL_INTERVALS = 40,
    MAX_INTERVALS = 100000,
    MAX_SLICES = 1 << 21
};

/* Equal steps of time that start at round times. */
struct grid {
    uint64_t step_ns;
    uint64_t first; /* in steps */
    size_t count;
};

struct tally {
    struct sprof_table *table;
    double scales[SPROF_MAX_EVENTS];
    struct grid intervals;
    struct grid slices;
    SPROF_VEC(struct sprof_row *) rows; /* by interval; NULL for one that nothing covers */
    SPROF_VEC(float) slice_weights;
    struct sprof_map function_weights; /* by interval and function */
};

static struct grid grid_of(uint64_t start_ns, uint64_t end_ns, uint64_t step_ns)
{
    uint64_t last_ns = end_ns - (end_ns > start_ns);
    return (struct grid){step_ns, start_ns / step_ns, last_ns / step_ns - start_ns / step_ns + 1};
}

/* A sample may lie just outside the times that its recording states. */
static size_t index_in(struct grid grid, uint64_t time_ns)
{
    uint64_t step = SPROF_MAX(time_ns / grid.step_ns, grid.first) - grid.first;
    return SPROF_MIN(step, grid.count - 1);
}

static uint64_t round_length(uint64_t span_ns)
{
    static const uint64_t lengths_ms[] = {10,    20,     50,     100,    200,    500,
                                          1000,  2000,   5000,   10000,  15000,  30000,
                                          60000, 120000, 300000, 600000, 900000, 1800000};
    uint64_t least_ms = span_ns / USUAL_INTERVALS / SPROF_NS_PER_MS;
    for (size_t i = 0; i < SPROF_COUNT_OF(lengths_ms); i++)
        if (lengths_ms[i] >= least_ms)
            return lengths_ms[i] * SPROF_NS_PER_MS;
    const uint64_t hour_ms = 3600000;
    return (least_ms + hour_ms - 1) / hour_ms * hour_ms * SPROF_NS_PER_MS;
}

static double cpu_ns_a_weight(const struct sprof_profile *profile, double scale)
{
    const char *name = profile->events.items[profile->lead_event].name;
    if (sprof_profile_is_clock(profile, profile->lead_event))
        return 1;
    double ns = 0;
    double weight = 0;
    for (size_t i = 0; i < profile->recordings.count; i++) {
        const struct sprof_recording *recording = &profile->recordings.items[i];
        double sampled_ns = sprof_measure_event_coverage(recording, name).sampled_ns;
        ns += sampled_ns * scale;
        weight +=
            sampled_ns > 0 ? (double)sprof_sum_event(recording, name).sampled.count * scale : 0;
    }
    return weight > 0 ? ns / weight : NAN;
}

static struct sprof_interval *interval_of(const struct sprof_row *row)
{
    return sprof_row_subject(row)->detail;
}

/* NULL when memory runs out. */
static struct sprof_row *row_at(struct tally *tally, size_t index)
{
    struct sprof_interval interval = {.start_ns = (tally->intervals.first + index) *
                                                  tally->intervals.step_ns,
                                      .length_ns = tally->intervals.step_ns};
    if (!tally->rows.items[index])
        tally->rows.items[index] = sprof_table_detailed_row(tally->table, (struct sprof_subject){0},
                                                            &interval, sizeof(interval));
    return tally->rows.items[index];
}

static void cover(struct tally *tally, uint64_t start_ns, uint64_t end_ns)
{
    for (size_t i = index_in(tally->intervals, start_ns);
         i <= index_in(tally->intervals, end_ns - 1); i++) {
        const struct sprof_row *row = row_at(tally, i);
        if (!row)
            return;
        struct sprof_interval *interval = interval_of(row);
        uint64_t from_ns = SPROF_MAX(start_ns, interval->start_ns) - interval->start_ns;
        interval->recorded_ns +=
            SPROF_MIN(end_ns - interval->start_ns, interval->length_ns) - from_ns;
    }
}

static bool weigh_function(struct tally *tally, struct sprof_interval *interval, uint32_t stack,
                           double weight)
{
    const struct sprof_profile *profile = tally->table->profile;
    struct sprof_subject subject = sprof_function_subject(
        profile, sprof_profile_place(profile, sprof_own_stack(&profile->own, stack)).frames);
    const uint64_t key[] = {interval->start_ns, subject.function->id};
    double *sum = sprof_map_put(&tally->function_weights, key, sizeof(key), NULL);
    if (!sum)
        return false;
    *sum += weight;
    if (*sum > interval->hottest_weight) {
        interval->hottest = subject;
        interval->hottest_weight = *sum;
    }
    return true;
}

static bool take_piece(struct tally *tally, const struct sprof_sample *sample,
                       const struct sprof_piece *piece)
{
    const struct sprof_profile *profile = tally->table->profile;
    struct sprof_row *row = row_at(tally, index_in(tally->intervals, piece->time_ns));
    if (!row)
        return false;
    double scale = tally->scales[sample->event];
    double weight = (double)piece->cost.count * scale;
    bool has_samples = profile->events.items[sample->event].kept.samples > 0;
    struct sprof_cost cost = {has_samples ? piece->cost.samples : 0,
                              (uint64_t)fmin(round(weight), 0x1p63),
                              piece->cost.variance * scale * scale};
    for (enum sprof_order side = SPROF_ORDER_SELF; side <= SPROF_ORDER_TOTAL; side++)
        sprof_costs_add(&row->costs[sprof_cost_index(tally->table, side, sample->event)], &cost, 1);
    if (sample->event != profile->lead_event)
        return true;
    interval_of(row)->weight += weight;
    tally->slice_weights.items[index_in(tally->slices, piece->time_ns)] += (float)weight;
    return weigh_function(tally, interval_of(row), sample->stack, weight);
}

static bool take_sample(void *context, const struct sprof_sample *sample, struct sprof_error *error)
{
    struct tally *tally = context;
    uint64_t step_ns = SPROF_MIN(tally->intervals.step_ns, tally->slices.step_ns);
    uint64_t start_ns = tally->slices.first * tally->slices.step_ns;
    struct sprof_piece piece = sprof_pieces_of(tally->table->profile->catalog, sample, start_ns);
    while (sprof_next_piece(&piece, step_ns))
        if (!take_piece(tally, sample, &piece))
            return sprof_out_of_memory(error);
    return true;
}

static void find_peaks(const struct tally *tally)
{
    for (size_t i = 0; i < tally->slices.count; i++) {
        uint64_t start_ns = (tally->slices.first + i) * tally->slices.step_ns;
        const struct sprof_row *row = tally->rows.items[index_in(tally->intervals, start_ns)];
        if (!row || (double)tally->slice_weights.items[i] <= interval_of(row)->peak_weight)
            continue;
        interval_of(row)->peak_weight = (double)tally->slice_weights.items[i];
        interval_of(row)->peak_start_ns = start_ns;
        interval_of(row)->peak_length_ns = tally->slices.step_ns;
    }
}

static void finish_rows(const struct tally *tally)
{
    const struct sprof_profile *profile = tally->table->profile;
    double most_weight = 0;
    for (size_t i = 0; i < tally->rows.count; i++)
        most_weight =
            fmax(most_weight, tally->rows.items[i] ? interval_of(tally->rows.items[i])->weight : 0);
    double ns_a_weight = cpu_ns_a_weight(profile, tally->scales[profile->lead_event]);
    for (size_t i = 0; i < tally->rows.count; i++) {
        struct sprof_row *row = tally->rows.items[i];
        if (!row)
            continue;
        row->rank = tally->rows.count - i;
        interval_of(row)->most_weight = most_weight;
        interval_of(row)->cpu_ns_a_weight = ns_a_weight;
        for (size_t at = 0; at < 2 * profile->events.count; at++)
            row->costs[at].variance = sprof_worst_variance(
                row->costs[at], profile->events.items[at % profile->events.count].largest_burst);
    }
    if (tally->intervals.step_ns > tally->slices.step_ns)
        find_peaks(tally);
}

static bool tally_spans(struct tally *tally, const sprof_recorded_spans *spans, uint64_t length_ns,
                        struct sprof_error *error)
{
    struct sprof_profile *profile = tally->table->profile;
    if (spans->count == 0)
        return sprof_fail(error, "%s has no times, which --by time needs",
                          profile->recordings.items[0].path);
    uint64_t start_ns = spans->items[0].start_ns;
    uint64_t end_ns = spans->items[spans->count - 1].end_ns;
    tally->intervals =
        grid_of(start_ns, end_ns, length_ns ? length_ns : round_length(end_ns - start_ns));
    if (tally->intervals.count > MAX_INTERVALS)
        return sprof_fail(error,
                          "that makes more than %d intervals: give a longer --interval, or --time",
                          MAX_INTERVALS);
    tally->slices = grid_of(start_ns, end_ns, SLICE_NS);
    while (tally->slices.count > MAX_SLICES)
        tally->slices = grid_of(start_ns, end_ns, 10 * tally->slices.step_ns);
    if (!sprof_vec_resize(&tally->rows, tally->intervals.count) ||
        !sprof_vec_resize(&tally->slice_weights, tally->slices.count))
        return sprof_out_of_memory(error);
    for (size_t i = 0; i < spans->count; i++)
        cover(tally, spans->items[i].start_ns, spans->items[i].end_ns);
    for (size_t i = 0; i < profile->events.count; i++)
        tally->scales[i] = fmax(1, sprof_mean_scale(profile, profile->events.items[i].name));
    if (!sprof_profile_replay(profile, (struct sprof_sink){tally, take_sample}, "--by time", error))
        return false;
    finish_rows(tally);
    return true;
}

bool sprof_add_intervals(struct sprof_table *table, uint64_t length_ns, struct sprof_error *error)
{
    if (table->profile->misses_window)
        return true;
    struct tally tally = {.table = table, .function_weights = SPROF_MAP_OF(double)};
    sprof_recorded_spans spans = {0};
    bool ok = sprof_list_spans(table->profile, &spans)
                  ? tally_spans(&tally, &spans, length_ns, error)
                  : sprof_out_of_memory(error);
    sprof_vec_free(&spans);
    sprof_vec_free(&tally.rows);
    sprof_vec_free(&tally.slice_weights);
    sprof_map_clear(&tally.function_weights);
    return ok;
}
