#include "diff/match.h"

#include <math.h>
#include <string.h>

#define UNNAMED_CODE "[unnamed code]"

static const char *base_name(const char *path)
{
    const char *slash = path ? strrchr(path, '/') : NULL;
    return slash ? slash + 1 : path;
}

void sprof_match_key(const struct sprof_runs *runs, struct sprof_run_label *label,
                     struct sprof_buffer *key)
{
    const struct sprof_run_module *module =
        label->module ? sprof_map_find(&runs->modules, label->module, strlen(label->module)) : NULL;
    bool may_be_renamed = module && sprof_runs_may_be_renamed(runs, label->module);
    /* An address means nothing in another build. */
    if (module && label->is_unnamed && (module->was_rebuilt || may_be_renamed))
        label->function = label->short_function = UNNAMED_CODE;

    key->bytes.count = 0;
    sprof_buffer_string(key,
                        may_be_renamed && (label->function || label->file) ? NULL : label->module);
    sprof_buffer_string(key, label->function);
    sprof_buffer_string(key, label->task);
    sprof_buffer_string(key, label->data.type);
    sprof_buffer_string(key, label->data.field);
    sprof_buffer_string(key, label->data.variable);
    sprof_buffer_string(key, label->data.reason);
    /* Counted from the function's start, a line survives edits elsewhere in its file. */
    sprof_buffer_string(key, label->function_line ? NULL : base_name(label->file));
    sprof_buffer_u32(key, label->line - label->function_line);
}

static void settle(struct sprof_match *match)
{
    const struct sprof_cost *cost = &match->pending.cost;
    sprof_runs_cost_add(&match->costs[match->pending.side], (double)cost->count, cost->variance);
}

/* Two rows may have shared their bursts, so their sum gets the most variance that it can have. */
static void merge_rows(struct sprof_run_row *sum, const struct sprof_run_row *row)
{
    double correlated = pow(sqrt(sum->cost.variance) + sqrt(row->cost.variance), 2);
    sprof_costs_add(&sum->cost, &row->cost, 1);
    sum->cost.variance = fmin(correlated, sprof_worst_variance(sum->cost, row->largest_burst));
}

static void add_row(struct sprof_match *match, const struct sprof_run_row *row)
{
    if (match->pending.run == row->run) {
        merge_rows(&match->pending, row);
    } else {
        settle(match);
        match->pending = *row;
        match->label = row->label;
    }
}

bool sprof_match_runs(const struct sprof_runs *runs, struct sprof_map *matches)
{
    struct sprof_buffer key = {0};
    double rows_cost = 0;
    bool ok = true;
    for (size_t i = 0; ok && i < runs->rows.count; i++) {
        struct sprof_run_row row = runs->rows.items[i];
        sprof_match_key(runs, &row.label, &key);
        struct sprof_match *match =
            key.failed ? NULL : sprof_map_put(matches, key.bytes.items, key.bytes.count, NULL);
        ok = match != NULL;
        if (ok)
            add_row(match, &row);
        rows_cost += (double)row.cost.count;
    }
    sprof_buffer_free(&key);
    for (size_t i = 0; ok && i < sprof_map_count(matches); i++) {
        struct sprof_match *match = sprof_map_at(matches, i);
        settle(match);
        match->change = sprof_judge_row(&runs->experiment, match->costs, rows_cost);
    }
    return ok;
}

bool sprof_match_together(const struct sprof_runs *runs, const struct sprof_map *matches,
                          bool (*is_wanted)(const struct sprof_runs *, const struct sprof_match *),
                          struct sprof_match *all)
{
    *all = (struct sprof_match){0};
    struct sprof_buffer key = {0};
    for (size_t i = 0; !key.failed && i < runs->rows.count; i++) {
        struct sprof_run_row row = runs->rows.items[i];
        sprof_match_key(runs, &row.label, &key);
        if (!key.failed &&
            is_wanted(runs, sprof_map_find(matches, key.bytes.items, key.bytes.count)))
            add_row(all, &row);
    }
    settle(all);
    bool ok = !key.failed;
    sprof_buffer_free(&key);
    return ok;
}
