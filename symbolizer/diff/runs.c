#include "diff/runs.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "code/skid.h"
#include "diff/renames.h"
#include "diff/uneven.h"
#include "load/load.h"
#include "resolve/jit_names.h"
#include "sprof/copies.h"
#include "table/call_tree.h"

/* Below this, what a run failed to sample could pass for a change. */
static const double FAIR_COVERAGE = 0.9;

static const char *intern(struct sprof_runs *runs, const char *text)
{
    const void *entry = text ? sprof_map_put(&runs->strings, text, strlen(text), NULL) : NULL;
    runs->notes.failed |= text && !entry;
    return entry ? sprof_map_key(entry) : NULL;
}

static void meet_module(struct sprof_runs *runs, const struct sprof_module *module,
                        enum sprof_side side)
{
    const char *name = sprof_module_name(module);
    bool added;
    struct sprof_run_module *known = sprof_map_put(&runs->modules, name, strlen(name), &added);
    runs->notes.failed |= !known;
    if (!known)
        return;
    if (added)
        *known = (struct sprof_run_module){.build_id = module->build_id,
                                           .modified_ns = module->modified_ns};
    known->is_on[side] = true;
    known->was_rebuilt |=
        module->build_id.size
            ? !sprof_build_id_equal(&known->build_id, &module->build_id)
            : known->modified_ns != module->modified_ns || module->kind == SPROF_MODULE_JIT;
}

static void make_jit_name_plain(struct sprof_runs *runs, struct sprof_run_label *label)
{
    struct sprof_buffer name = {0};
    sprof_put_plain_jit_name(&name, label->function);
    runs->notes.failed |= name.failed;
    const char *plain = name.failed ? NULL : intern(runs, (const char *)name.bytes.items);
    if (plain && plain != label->function)
        label->function = label->short_function = plain;
    /* The row may join namesakes, which start on several lines. */
    label->function_line = 0;
    sprof_buffer_free(&name);
}

static struct sprof_run_label label_of(struct sprof_runs *runs, const struct sprof_subject *subject)
{
    const struct sprof_function *function = subject->function;
    struct sprof_run_label label = {
        .module = intern(runs, subject->module ? sprof_module_name(subject->module) : NULL),
        .file = intern(runs, subject->file),
        .task = intern(runs, subject->thread ? subject->thread : subject->process),
        .line = subject->line};
    if (function) {
        label.function = intern(runs, function->name);
        label.short_function = intern(runs, function->short_name);
        label.function_line = function->file == subject->file ? function->line : 0;
        label.is_unnamed = !function->is_named;
    }
    if (label.function && subject->module && subject->module->kind == SPROF_MODULE_JIT)
        make_jit_name_plain(runs, &label);
    /* Of the views that can be compared, only those of data have a detail. A field is matched by
     * its name, so that it may move. */
    const struct sprof_data_label *data = subject->detail;
    if (data)
        label.data = (struct sprof_data_label){.type = intern(runs, data->type),
                                               .field = intern(runs, data->field),
                                               .variable = intern(runs, data->variable),
                                               .reason = intern(runs, data->reason),
                                               .text = intern(runs, data->text)};
    return label;
}

static bool copy_rows(struct sprof_runs *runs, const struct sprof_view_request *request,
                      enum sprof_side side, struct sprof_error *error)
{
    struct sprof_table table = sprof_table_empty(&runs->last);
    double largest_burst = runs->last.events.items[runs->last.lead_event].largest_burst;
    bool ok = sprof_view_fill(&table, request, error);
    if (sprof_is_data_view(request->view) &&
        !sprof_lands_exactly(&runs->last, runs->last.lead_event))
        table.failed |= !sprof_summary_add_note(&runs->notes, SPROF_ESTIMATE_NOTE);
    for (size_t i = 0; ok && i < sprof_map_count(&table.all_rows); i++) {
        const struct sprof_row *row = sprof_map_at(&table.all_rows, i);
        const struct sprof_subject *subject = sprof_row_subject(row);
        if (subject->module)
            meet_module(runs, subject->module, side);
        size_t run = runs->experiment.runs[SPROF_BEFORE] + runs->experiment.runs[SPROF_AFTER];
        for (enum sprof_order order = SPROF_ORDER_SELF; order <= SPROF_ORDER_TOTAL; order++) {
            struct sprof_cost cost = sprof_row_lead_cost(&table, row, order);
            sprof_run_rows *rows = order == request->order ? &runs->rows : &runs->other_rows;
            if (cost.count > 0 && (order == request->order || runs->keeps_stacks))
                table.failed |=
                    !sprof_vec_push(rows, (struct sprof_run_row){label_of(runs, subject), side, run,
                                                                 cost, largest_burst});
        }
    }
    ok = ok && sprof_table_check(&table, error);
    sprof_table_clear(&table);
    return ok;
}

/* A row's mark becomes what its callees have as `caller`. */
static bool copy_frame(struct sprof_runs *runs, struct sprof_row *row, enum sprof_side side,
                       uint64_t self)
{
    const struct sprof_subject *subject = sprof_row_subject(row);
    struct sprof_run_label label = label_of(runs, subject);
    uint32_t caller = subject->parent ? subject->parent->mark : 0;
    const uintptr_t key[] = {caller, (uintptr_t)label.function, (uintptr_t)label.module};
    struct sprof_run_frame *frame = sprof_map_put(&runs->frames, key, sizeof(key), NULL);
    if (!frame)
        return false;
    frame->label = label;
    frame->caller = caller;
    frame->self[side] += self;
    row->mark = sprof_map_index(frame) + 1;
    return true;
}

static bool copy_stacks(struct sprof_runs *runs, enum sprof_side side, struct sprof_error *error)
{
    struct sprof_table tree = sprof_table_empty(&runs->last);
    sprof_charge_call_tree(&tree, 0, 0);
    for (size_t i = 0; !tree.failed && i < sprof_map_count(&tree.all_rows); i++) {
        struct sprof_row *row = sprof_map_at(&tree.all_rows, i);
        tree.failed =
            !copy_frame(runs, row, side, sprof_row_lead_cost(&tree, row, SPROF_ORDER_SELF).count);
    }
    bool ok = sprof_table_check(&tree, error);
    sprof_table_clear(&tree);
    return ok;
}

/* Takes how the run was sampled, the recorder's notices, and the whole summary of a run whose
 * faults could pass for a change. */
static bool take_summary(struct sprof_runs *runs, const char *path, enum sprof_side side,
                         struct sprof_error *error)
{
    struct sprof_summary summary;
    bool ok = sprof_summarize(&summary, &runs->last, error);
    sprof_sampling_add(&runs->sampling[side], &summary.sampling);
    ok = ok &&
         (sprof_vec_push(&runs->evidence, sprof_evidence_of(&runs->last, &summary, path, side)) ||
          sprof_out_of_memory(error));
    bool falls_short = summary.lost.value > 0 || summary.cpu_time_covered < FAIR_COVERAGE ||
                       summary.stacks_complete < FAIR_COVERAGE ||
                       summary.symbols_resolved < FAIR_COVERAGE || summary.kept_samples == 0;
    const struct sprof_run *run = &runs->last.recordings.items[0].run;
    for (size_t i = 0; ok && !falls_short && i < run->note_count; i++)
        ok = sprof_summary_add_note(&runs->notes, run->notes[i]) || sprof_out_of_memory(error);
    for (size_t i = 0; ok && falls_short && i < sprof_map_count(&summary.notes); i++) {
        char note[sizeof(error->message)];
        snprintf(note, sizeof(note), "%s: %s", path, sprof_summary_note(&summary, i));
        const char *plain = sprof_summary_note(&summary, i);
        ok =
            sprof_summary_add_note(&runs->notes, sprof_is_no_counters_note(plain) ? plain : note) ||
            sprof_out_of_memory(error);
    }
    sprof_summary_clear(&summary);
    return ok;
}

static bool add_run(struct sprof_runs *runs, const char *const *path,
                    const struct sprof_view_request *request, enum sprof_side side,
                    struct sprof_error *error)
{
    sprof_profile_clear(&runs->last);
    runs->last_input.paths = (struct sprof_strings){path, 1};
    struct sprof_profile_needs needs = request->view->needs;
    needs.plain_jit_names = true;
    if (!sprof_profile_load(&runs->last, &runs->last_input, &needs, error))
        return runs->last.recordings.count > 0 && runs->last.recordings.items[0].events.count > 0
                   ? sprof_fail(error, "%s: %s", *path, error->message)
                   : false;
    const struct sprof_profile_event *event = &runs->last.events.items[runs->last.lead_event];
    if (runs->event && strcasecmp(runs->event, event->name) != 0)
        return sprof_fail(error, "%s sampled %s, which cannot be compared with %s", *path,
                          event->name, runs->event);
    runs->last_input.event = runs->event = intern(runs, event->name);
    runs->event_is_time = sprof_profile_is_time(&runs->last, runs->last.lead_event);
    runs->experiment.runs[side]++;
    sprof_runs_cost_add(&runs->experiment.total[side], (double)event->kept.count,
                        event->burst_variance);
    runs->experiment.squared_weights[side] += event->kept.variance;
    return copy_rows(runs, request, side, error) &&
           (!runs->keeps_stacks || copy_stacks(runs, side, error)) &&
           take_summary(runs, *path, side, error);
}

static void take_note(void *context, const char *note)
{
    struct sprof_runs *runs = context;
    runs->notes.failed |= !sprof_summary_add_note(&runs->notes, note);
}

/* A copy would pass for a second run that agrees exactly. */
static bool add_side(struct sprof_runs *runs, struct sprof_strings paths,
                     const struct sprof_view_request *request, enum sprof_side side,
                     struct sprof_error *error)
{
    struct sprof_input input = runs->last_input;
    input.paths = paths;
    input.take_note = take_note;
    input.note_context = runs;
    const char **kept = runs->paths[side] = calloc(paths.count, sizeof(*kept));
    size_t count;
    if (!kept || !sprof_keep_originals(&input, kept, &count))
        return sprof_out_of_memory(error);
    for (size_t i = 0; i < count; i++)
        if (!add_run(runs, &kept[i], request, side, error))
            return false;
    return true;
}

bool sprof_runs_load(struct sprof_runs *runs, const struct sprof_input *input,
                     const struct sprof_strings paths[SPROF_SIDES],
                     const struct sprof_view_request *request, bool keeps_stacks,
                     struct sprof_error *error)
{
    *runs = (struct sprof_runs){.keeps_stacks = keeps_stacks,
                                .frames = SPROF_MAP_OF(struct sprof_run_frame),
                                .modules = SPROF_MAP_OF(struct sprof_run_module),
                                .last_input = *input};
    for (enum sprof_side side = SPROF_BEFORE; side < SPROF_SIDES; side++)
        if (!add_side(runs, paths[side], request, side, error))
            return false;
    const struct sprof_view *view = request->view;
    if (view == &sprof_view_module || view == &sprof_view_thread || view == &sprof_view_process)
        runs->notes.failed |= !sprof_follow_rename(runs);
    else if (request->order == SPROF_ORDER_SELF)
        runs->notes.failed |= !sprof_merge_uneven_modules(runs, view != &sprof_view_function);
    return !runs->notes.failed || sprof_out_of_memory(error);
}

const char *sprof_runs_describe_sampling(const struct sprof_runs *runs, struct sprof_table *table)
{
    struct sprof_sampling_words before = sprof_describe_sampling(&runs->sampling[SPROF_BEFORE]);
    struct sprof_sampling_words after = sprof_describe_sampling(&runs->sampling[SPROF_AFTER]);
    if (strcmp(before.text, after.text) == 0)
        return *before.text ? sprof_table_printf(table, "Sampled by %s.", before.text) : "";
    if (*before.text && *after.text)
        return sprof_table_printf(table, "Sampled before by %s; after by %s.", before.text,
                                  after.text);
    return *before.text ? sprof_table_printf(table, "Sampled before by %s.", before.text)
                        : sprof_table_printf(table, "Sampled after by %s.", after.text);
}

static const char *seconds_text(struct sprof_table *table, double seconds)
{
    const char *text = isnan(seconds) ? NULL : sprof_table_printf(table, "%.2f s", seconds);
    return text ? text : "unknown";
}

const char *sprof_runs_describe_side(const struct sprof_runs *runs, enum sprof_side side,
                                     struct sprof_table *table)
{
    struct sprof_side_summary summary = sprof_summarize_side(&runs->evidence, side);
    struct sprof_ending_words ending = sprof_describe_ending(&summary.ending);
    return sprof_table_printf(
        table, "%s: elapsed %s, CPU time %s, covered %s, whole stacks %s%s%s.",
        side == SPROF_BEFORE ? "Before" : "After", seconds_text(table, summary.duration_s),
        seconds_text(table, summary.cpu_time_s),
        sprof_describe_share(summary.cpu_time_covered).text,
        sprof_describe_share(summary.stacks_complete).text, *ending.text ? "; " : "", ending.text);
}

bool sprof_runs_may_be_renamed(const struct sprof_runs *runs, const char *module)
{
    const struct sprof_run_module *known = sprof_map_find(&runs->modules, module, strlen(module));
    return known && !(known->is_on[SPROF_BEFORE] && known->is_on[SPROF_AFTER]);
}

void sprof_runs_clear(struct sprof_runs *runs)
{
    sprof_profile_clear(&runs->last);
    sprof_summary_clear(&runs->notes);
    sprof_vec_free(&runs->evidence);
    sprof_vec_free(&runs->rows);
    sprof_vec_free(&runs->other_rows);
    for (int side = 0; side < SPROF_SIDES; side++)
        free(runs->paths[side]);
    sprof_map_clear(&runs->frames);
    sprof_map_clear(&runs->modules);
    sprof_map_clear(&runs->strings);
}
