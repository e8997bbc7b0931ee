#include "live/table.h"

#include <math.h>
#include <string.h>
#include <xxhash.h>

#include "analysis/states.h"
#include "load/builder.h"
#include "summary/summary.h"
#include "view/view.h"

enum {
    LEADING_ROWS = 10 /* half a small screen */
};

struct owned_table {
    struct sprof_live_table table;
    struct sprof_arena texts;
    SPROF_VEC(struct sprof_live_row) rows;
    SPROF_VEC(const char *) notes;
    bool failed;
};

/* Leaves in the run the losses and bursts of the window alone. */
static void tally_batches(const struct sprof_window *window, struct sprof_run *run,
                          uint64_t *span_ns)
{
    run->tallies[SPROF_RUN_LOST].value = run->tallies[SPROF_RUN_DROPPED].value = 0;
    struct sprof_tally *bursts = NULL;
    for (uint32_t i = 0; i < run->event_count; i++) {
        bursts = &run->events[i].tallies[SPROF_EVENT_BURST_SAMPLES];
        bursts->value = 0;
    }
    for (const struct sprof_era *era = window->eras; era < window->eras + window->era_count;
         era++) {
        for (size_t i = 0; bursts && i < era->batches.count; i++) {
            const struct sprof_batch *batch = &era->batches.items[i];
            *span_ns += batch->end_ns - batch->start_ns;
            sprof_tally_add(&run->tallies[SPROF_RUN_LOST], batch->lost);
            sprof_tally_add(&run->tallies[SPROF_RUN_DROPPED], batch->dropped);
            sprof_tally_add(bursts, batch->burst_samples);
        }
    }
}

static bool feed_era(const struct sprof_era *era, struct sprof_sink sink, struct sprof_error *error)
{
    for (size_t at = 0; at < era->batches.count; at++) {
        for (size_t i = 0; i < era->batches.items[at].hits.count; i++) {
            const struct sprof_hit *hit = &era->batches.items[at].hits.items[i];
            struct sprof_sample sample = {
                .time_ns = hit->time_ns,
                .weight = hit->weight,
                .event = hit->event,
                .thread = era->merged.ids[SPROF_THREADS].items[hit->thread],
                .stack = era->merged.ids[SPROF_STACKS].items[hit->stack],
                .attributes = era->merged.ids[SPROF_ATTRIBUTE_SETS].items[hit->attributes]};
            if (!sink.take(sink.context, &sample, error))
                return false;
        }
    }
    return true;
}

static bool build(struct sprof_builder *builder, const struct sprof_window *window,
                  uint64_t *span_ns, struct sprof_error *error)
{
    struct sprof_profile *profile = builder->profile;
    if (!sprof_vec_push(&profile->recordings, (struct sprof_recording){.path = "the target"}) ||
        !sprof_follow_run(&profile->recordings.items->run, &window->run))
        return sprof_out_of_memory(error);
    struct sprof_recording *recording = profile->recordings.items;
    tally_batches(window, &recording->run, span_ns);
    struct sprof_sink sink = sprof_builder_sink(builder, recording);
    for (size_t i = 0; i < window->era_count; i++)
        if (!feed_era(&window->eras[i], sink, error))
            return false;
    if (!sprof_builder_end_recording(builder, error))
        return false;
    for (size_t i = 0; i < recording->events.count; i++)
        recording->events.items[i].whole_weight = window->weights[i];
    sprof_recording_narrow(recording);
    return sprof_builder_finish(builder, error);
}

static const char *keep(struct owned_table *out, const char *text)
{
    const char *copy = sprof_arena_strdup(&out->texts, text ? text : "");
    out->failed |= !copy;
    return copy;
}

static uint64_t hash_text(const char *text, uint64_t seed)
{
    return text ? XXH3_64bits_withSeed(text, strlen(text), seed) : seed;
}

/* Ids change from one profile to the next, so the user's choice is known by its names. */
static uint64_t key_of(const struct sprof_profile *profile, const struct sprof_function *function)
{
    if (!function || function->module == SPROF_NO_ID)
        return 0;
    const char *module = sprof_profile_module(profile, function->module)->path;
    return hash_text(function->name, hash_text(module, hash_text(function->file, function->line)));
}

static const char *place_of(struct sprof_table *table, const struct sprof_subject *subject)
{
    if (subject->attribute != SPROF_STATE_NONE)
        return sprof_table_printf(table, "%s %s",
                                  sprof_state_name((enum sprof_thread_state)subject->attribute),
                                  subject->data ? subject->data : "");
    if (subject->function)
        return sprof_subject_part(table, subject,
                                  subject->line ? &sprof_text_line : &sprof_text_module)
            .text;
    const struct sprof_catalog *catalog = table->profile->catalog;
    for (uint32_t id = sprof_catalog_count(catalog, SPROF_THREADS); id-- > 0;)
        if (sprof_catalog_thread(catalog, id)->tid == subject->tid)
            return sprof_catalog_thread(catalog, id)->process_name;
    return NULL;
}

static void copy_row(struct owned_table *out, struct sprof_table *table,
                     const struct sprof_row *row)
{
    const struct sprof_subject *subject = sprof_row_subject(row);
    struct sprof_cost all = table->profile->events.items[table->profile->lead_event].kept;
    struct sprof_cost self = sprof_row_lead_cost(table, row, SPROF_ORDER_SELF);
    const char *name = subject->function ? subject->function->short_name : subject->thread;
    uint64_t function = key_of(table->profile, subject->function);
    const char *place = keep(out, place_of(table, subject));
    const struct sprof_function *caller = subject->attribute ? subject->detail : NULL;
    if (caller)
        name = sprof_table_printf(table, "%s < %s", name, caller->short_name);
    struct sprof_live_row copy = {
        .id = hash_text(subject->file ? subject->file : name,
                        hash_text(place, function + subject->line + (uint64_t)subject->tid)),
        .function = function,
        .tid = subject->tid,
        .name = keep(out, name),
        .place = place,
        .source = keep(out, sprof_subject_part(table, subject, &sprof_field_source).text),
        .samples = self.samples,
        .self = sprof_cost_share(self, all),
        .total = sprof_cost_share(sprof_row_lead_cost(table, row, SPROF_ORDER_TOTAL), all)};
    out->failed |= !sprof_vec_push(&out->rows, copy);
}

/* A list that scrolls has no limit to share, so the first kind's long tail goes after the second.
 */
static void bring_up_second_kind(struct sprof_table *table, enum sprof_order order)
{
    for (size_t i = 0; i < table->rows.count; i++) {
        struct sprof_row *row = table->rows.items[i];
        if (row->rank == 0)
            row->rank = 1;
        else
            row->rank = i < LEADING_ROWS ? 2 : 0;
    }
    table->has_two_kinds = false;
    sprof_table_sort(table, order, SIZE_MAX);
}

static bool copy_rows(struct owned_table *out, struct sprof_profile *profile,
                      const struct sprof_view *view, const struct sprof_live_query *query,
                      struct sprof_error *error)
{
    struct sprof_view_request request = {
        .view = view, .chosen = calloc(profile->functions.count + 1, sizeof(bool))};
    if (!request.chosen)
        return sprof_out_of_memory(error);
    for (size_t id = 0; query->function && id < profile->functions.count; id++)
        request.chosen[id] = key_of(profile, &profile->functions.items[id]) == query->function;
    struct sprof_table table = sprof_table_empty(profile);
    bool ok = sprof_view_fill(&table, &request, error);
    enum sprof_order order = query->by_total ? SPROF_ORDER_TOTAL : SPROF_ORDER_SELF;
    sprof_table_sort(&table, order, SIZE_MAX);
    if (table.has_two_kinds)
        bring_up_second_kind(&table, order);
    bool is_of_one = query->view == SPROF_LIVE_LINES && query->function;
    for (size_t i = 0; i < table.rows.count && out->rows.count < SPROF_LIVE_MAX_ROWS; i++) {
        const struct sprof_row *row = table.rows.items[i];
        if (sprof_row_lead_cost(&table, row, SPROF_ORDER_TOTAL).count > 0 &&
            (!is_of_one || request.chosen[sprof_row_subject(row)->function->id]))
            copy_row(out, &table, row);
    }
    ok = ok && sprof_table_check(&table, error);
    sprof_table_clear(&table);
    free(request.chosen);
    return ok;
}

static bool copy_summary(struct owned_table *out, const struct sprof_profile *profile,
                         struct sprof_error *error)
{
    struct sprof_summary summary;
    bool ok = sprof_summarize(&summary, profile, error);
    struct sprof_live_table *table = &out->table;
    table->event = keep(out, profile->events.items[profile->lead_event].name);
    table->event_index = profile->lead_event;
    table->event_count = (uint32_t)profile->events.count;
    table->samples = profile->events.items[profile->lead_event].kept.samples;
    table->lacks_counters = summary.lacks_counters;
    table->lost = summary.lost.value;
    table->whole_stacks = summary.stacks_complete;
    table->named = summary.symbols_resolved;
    table->sampling = keep(out, sprof_describe_sampling(&summary.sampling).text);
    for (size_t i = 0; i < sprof_map_count(&summary.notes); i++) {
        if (sprof_is_no_counters_note(sprof_summary_note(&summary, i)))
            continue;
        const char *note = keep(out, sprof_summary_note(&summary, i));
        out->failed |= !sprof_vec_push(&out->notes, note);
    }
    sprof_summary_clear(&summary);
    return ok;
}

static bool tabulate(struct owned_table *out, struct sprof_window *window, struct sprof_input input,
                     const struct sprof_live_query *query, struct sprof_error *error)
{
    static const struct sprof_view *const views[] = {[SPROF_LIVE_FUNCTIONS] = &sprof_view_function,
                                                     [SPROF_LIVE_CALLERS] = &sprof_view_callers,
                                                     [SPROF_LIVE_LINES] = &sprof_view_line,
                                                     [SPROF_LIVE_THREADS] = &sprof_view_thread,
                                                     [SPROF_LIVE_WAITS] = &sprof_view_wait};
    input.tids = (struct sprof_ids){&query->tid, query->tid != 0};
    struct sprof_profile profile = sprof_profile_empty(&input, window->catalog);
    profile.resolver = window->resolver;
    struct sprof_builder builder;
    bool ok = sprof_builder_begin(&builder, &profile, &views[query->view]->needs, error) &&
              build(&builder, window, &out->table.span_ns, error);
    sprof_builder_clear(&builder);
    if (ok && query->view != SPROF_LIVE_WAITS) {
        uint32_t wall = sprof_wall_event(&profile);
        size_t first = wall == SPROF_NO_ID ? 0 : wall;
        profile.lead_event = (uint32_t)((first + query->event) % profile.events.count);
    }
    ok = ok && copy_summary(out, &profile, error) &&
         copy_rows(out, &profile, views[query->view], query, error);
    /* Naming is slow, so the window keeps these for the next table. */
    profile.catalog = profile.recorded = NULL;
    profile.resolver = NULL;
    sprof_profile_clear(&profile);
    return ok && (!out->failed || sprof_out_of_memory(error));
}

struct sprof_live_table *sprof_window_tabulate(struct sprof_window *window,
                                               const struct sprof_input *input,
                                               const struct sprof_live_query *query,
                                               struct sprof_error *error)
{
    struct owned_table *out = calloc(1, sizeof(*out));
    if (!out) {
        sprof_out_of_memory(error);
        return NULL;
    }
    out->table =
        (struct sprof_live_table){.event = "", .sampling = "", .whole_stacks = NAN, .named = NAN};
    if (window->era_count > 0 && !tabulate(out, window, *input, query, error)) {
        sprof_live_table_free(&out->table);
        return NULL;
    }
    out->table.rows = out->rows.items;
    out->table.row_count = out->rows.count;
    out->table.notes = out->notes.items;
    out->table.note_count = out->notes.count;
    return &out->table;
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
