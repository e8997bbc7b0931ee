#include "live/table.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "analysis/sampling.h"
#include "analysis/sources.h"
#include "live/rows.h"
#include "sprof/stack_end.h"

static const double NOTABLE_CUT_SHARE = 0.01;
static const double NOTABLE_MODULE_SHARE = 0.05;

struct owned_table {
    struct sprof_live_table table;
    struct sprof_arena texts;
    SPROF_VEC(struct sprof_live_row) rows;
    SPROF_VEC(const char *) notes;
};

struct tabulation {
    struct owned_table *out;
    struct sprof_live_rows rows;
    bool is_chosen[SPROF_MAX_EVENTS];
    uint64_t weight;
    uint64_t named;
    uint64_t all_samples; /* of any event and thread, like the next */
    uint64_t burst_samples;
    uint64_t ends[SPROF_FIRST_STACK];
    struct sprof_map module_notes; /* to the samples that they bear on */
    bool failed;
};

static const char *checked(struct tabulation *work, const char *text)
{
    work->failed |= !text;
    return text ? text : "";
}

#define own_text(work, ...) checked((work), sprof_arena_printf(&(work)->out->texts, __VA_ARGS__))

static void add_note(struct tabulation *work, const char *text)
{
    work->failed |= !sprof_vec_push(&work->out->notes, text);
}

static double share(uint64_t part, uint64_t whole)
{
    return whole > 0 ? (double)part / (double)whole : NAN;
}

static void choose_event(struct tabulation *work, const struct sprof_run *run, uint32_t wanted)
{
    struct sprof_live_table *table = &work->out->table;
    const char *names[SPROF_MAX_EVENTS] = {""};
    for (uint32_t i = 0; i < run->event_count; i++) {
        bool is_column = sprof_event_role(&run->events[i]) != SPROF_ROLE_COUNTED;
        for (uint32_t known = 0; is_column && known < table->event_count; known++)
            is_column = strcmp(names[known], run->events[i].name) != 0;
        if (is_column)
            names[table->event_count++] = run->events[i].name;
    }
    table->event_index = table->event_count > 0 ? wanted % table->event_count : 0;
    table->event = own_text(work, "%s", names[table->event_index]);
    for (uint32_t i = 0; i < run->event_count; i++)
        work->is_chosen[i] = strcmp(run->events[i].name, table->event) == 0;
}

static void add_batch(struct tabulation *work, const struct sprof_batch *batch,
                      struct sprof_cost *stack_costs)
{
    const struct sprof_live_query *query = work->rows.query;
    work->out->table.span_ns += batch->end_ns - batch->start_ns;
    work->out->table.lost += batch->lost;
    work->burst_samples += batch->burst_samples;
    for (size_t i = 0; i < batch->hits.count; i++) {
        const struct sprof_hit *hit = &batch->hits.items[i];
        const struct sprof_thread *thread =
            sprof_catalog_thread(work->rows.era->mirror.catalog, hit->thread);
        work->all_samples += hit->samples;
        if (!work->is_chosen[hit->event] || (query->tid != 0 && query->tid != thread->tid))
            continue;
        struct sprof_cost cost = {.samples = hit->samples, .count = hit->weight};
        sprof_costs_add(&stack_costs[hit->stack], &cost, 1);
        if (query->view == SPROF_LIVE_THREADS)
            sprof_live_rows_charge_thread(&work->rows, thread, cost);
    }
}

static void add_stack(struct tabulation *work, uint32_t stack, struct sprof_cost cost)
{
    const struct sprof_era *era = work->rows.era;
    uint32_t location = sprof_catalog_stack(era->mirror.catalog, stack)->location;
    const struct sprof_function *function =
        sprof_resolver_place(era->resolver, location)->frames[0].function;
    work->out->table.samples += cost.samples;
    work->weight += cost.count;
    work->named += function->is_named ? cost.samples : 0;
    work->ends[sprof_catalog_stack_end(era->mirror.catalog, stack)] += cost.samples;
    sprof_live_rows_charge_stack(&work->rows, stack, cost);

    const char *note = sprof_resolver_module_note(era->resolver, function->module);
    uint64_t *samples = note ? sprof_map_put(&work->module_notes, note, strlen(note), NULL) : NULL;
    work->failed |= note && !samples;
    if (samples)
        *samples += cost.samples;
}

static void add_era(struct tabulation *work, const struct sprof_era *era)
{
    uint32_t stack_count = sprof_catalog_count(era->mirror.catalog, SPROF_STACKS);
    struct sprof_cost *stack_costs = calloc(stack_count, sizeof(*stack_costs));
    work->failed |= !stack_costs;
    if (!stack_costs)
        return;
    sprof_live_rows_enter_era(&work->rows, era);
    for (size_t i = 0; i < era->batches.count; i++)
        add_batch(work, &era->batches.items[i], stack_costs);
    for (uint32_t stack = SPROF_FIRST_STACK; stack < stack_count; stack++)
        if (stack_costs[stack].samples > 0)
            add_stack(work, stack, stack_costs[stack]);
    free(stack_costs);
}

static int compare_sums(const void *left, const void *right, void *by_total)
{
    const struct sprof_live_row *a = &((const struct sprof_row_sum *)left)->row;
    const struct sprof_live_row *b = &((const struct sprof_row_sum *)right)->row;
    int by_self = SPROF_COMPARE(b->self, a->self);
    int by_both = SPROF_COMPARE(b->total, a->total);
    int order = (*(bool *)by_total && by_both != 0) || by_self == 0 ? by_both : by_self;
    order = order != 0 ? order : strcmp(a->name, b->name);
    return order != 0 ? order : SPROF_COMPARE(a->id, b->id);
}

static void add_row(struct tabulation *work, const struct sprof_row_sum *sum,
                    struct sprof_sources *sources)
{
    struct sprof_live_row row = sum->row;
    bool has_line = sum->file && sum->line > 0;
    const char *source = has_line ? sprof_sources_line(sources, sum->file, sum->line) : NULL;
    row.name = own_text(work, "%s", row.name);
    row.source = source ? own_text(work, "%s", source) : "";
    row.place = has_line ? own_text(work, "%s:%" PRIu32,
                                    sprof_sources_short_name(sources, sum->file), sum->line)
                         : own_text(work, "%s", row.place);
    row.self /= (double)SPROF_MAX(work->weight, 1);
    row.total /= (double)SPROF_MAX(work->weight, 1);
    work->failed |= !sprof_vec_push(&work->out->rows, row);
}

static void list_rows(struct tabulation *work)
{
    size_t count = sprof_map_count(&work->rows.sums);
    struct sprof_row_sum *sums = calloc(count + 1, sizeof(*sums));
    work->failed |= !sums;
    if (!sums)
        return;
    for (size_t i = 0; i < count; i++)
        sums[i] = *(struct sprof_row_sum *)sprof_map_at(&work->rows.sums, i);
    bool by_total = work->rows.query->by_total;
    qsort_r(sums, count, sizeof(*sums), compare_sums, &by_total);
    count = SPROF_MIN(count, SPROF_LIVE_MAX_ROWS);

    const struct sprof_input input = {0};
    struct sprof_sources sources = sprof_sources_empty(&input);
    for (size_t i = 0; i < count; i++)
        if (sums[i].file)
            sprof_sources_declare(&sources, sums[i].file);
    for (size_t i = 0; i < count; i++)
        add_row(work, &sums[i], &sources);
    work->failed |= sources.failed;
    sprof_sources_clear(&sources);
    free(sums);
}

static void judge_samples(struct tabulation *work, const struct sprof_run *run)
{
    struct sprof_live_table *table = &work->out->table;
    struct sprof_sampling sampling = sprof_sampling_of(run, table->event, work->all_samples);
    sampling.burst_samples.value = work->burst_samples;
    table->sampling = own_text(work, "%s", sprof_describe_sampling(&sampling).text);
    table->whole_stacks =
        share(work->ends[SPROF_STACK_WHOLE] + work->ends[SPROF_STACK_LIMITED], table->samples);
    table->named = share(work->named, table->samples);
    if (table->lost > 0)
        add_note(work, "samples were lost: lower the rate (-F) or the stack copy (--stack-size)");
    for (enum sprof_stack_end end = SPROF_STACK_CUT_COPY; end < SPROF_STACK_END_COUNT; end++) {
        double cut = share(work->ends[end], table->samples);
        if (cut >= NOTABLE_CUT_SHARE)
            add_note(work, own_text(work, "%.1f%% of stacks %s", 100 * cut,
                                    sprof_stack_cut_advice(end, run, SPROF_CUT_IN_UNKNOWN)));
    }
    if (share(work->ends[SPROF_STACK_LIMITED], table->samples) >= NOTABLE_CUT_SHARE)
        add_note(work, "stacks are limited (--depth), so totals leave out the outer callers");
    for (size_t i = 0; i < sprof_map_count(&work->module_notes); i++) {
        const uint64_t *samples = sprof_map_at(&work->module_notes, i);
        if (share(*samples, table->samples) >= NOTABLE_MODULE_SHARE)
            add_note(work, own_text(work, "%s", (const char *)sprof_map_key(samples)));
    }
}

static void judge_run(struct tabulation *work, const struct sprof_run *run)
{
    uint64_t throttles = 0;
    for (uint32_t i = 0; i < run->event_count; i++)
        throttles += work->is_chosen[i] ? run->events[i].tallies[SPROF_EVENT_THROTTLES].value : 0;
    if (throttles > 0)
        add_note(work, "the kernel has throttled this event, which leaves gaps: lower the rate");
    for (uint32_t i = 0; i < run->note_count; i++)
        add_note(work, own_text(work, "%s", run->notes[i]));
}

struct sprof_live_table *sprof_window_tabulate(const struct sprof_window *window,
                                               const struct sprof_live_query *query)
{
    struct owned_table *out = calloc(1, sizeof(*out));
    if (!out)
        return NULL;
    struct tabulation work = {.out = out,
                              .rows = {.query = query, .sums = SPROF_MAP_OF(struct sprof_row_sum)},
                              .module_notes = SPROF_MAP_OF(uint64_t)};
    choose_event(&work, &window->run, query->event);
    for (size_t i = 0; i < window->era_count; i++)
        add_era(&work, &window->eras[i]);
    list_rows(&work);
    judge_samples(&work, &window->run);
    judge_run(&work, &window->run);
    bool failed = work.failed || work.rows.failed;
    sprof_live_rows_clear(&work.rows);
    sprof_map_clear(&work.module_notes);

    out->table.rows = out->rows.items;
    out->table.row_count = out->rows.count;
    out->table.notes = out->notes.items;
    out->table.note_count = out->notes.count;
    if (!failed)
        return &out->table;
    sprof_live_table_free(&out->table);
    return NULL;
}

void sprof_live_table_free(struct sprof_live_table *table)
{
    struct owned_table *owned = (struct owned_table *)table;
    if (!owned)
        return;
    sprof_arena_clear(&owned->texts);
    sprof_vec_free(&owned->rows);
    sprof_vec_free(&owned->notes);
    free(owned);
}
