#include "diff/uneven.h"

#include <string.h>

#define WHOLE_MODULE "[whole module]"

/* Far enough apart that a shift between named and unnamed code is not taken for stripping. */
static const double MOSTLY = 0.9;
static const double HARDLY = 0.1;

/* In samples, since a few of them prove nothing. */
struct module_cost {
    double all[SPROF_SIDES];
    double unknown[SPROF_SIDES];
};

/* Modules that are on one side only share an entry, as their rows are matched together. */
static struct module_cost *cost_of(const struct sprof_runs *runs, struct sprof_map *costs,
                                   const char *module)
{
    const char *key = module && !sprof_runs_may_be_renamed(runs, module) ? module : "";
    return sprof_map_put(costs, key, strlen(key), NULL);
}

static bool is_stripped_only_on(const struct module_cost *cost, enum sprof_side side,
                                enum sprof_side other)
{
    return cost->all[side] >= SPROF_FIRM_SAMPLES && cost->all[other] >= SPROF_FIRM_SAMPLES &&
           cost->unknown[side] > MOSTLY * cost->all[side] &&
           cost->unknown[other] < HARDLY * cost->all[other];
}

static bool add_up_modules(const struct sprof_runs *runs, struct sprof_map *costs, bool needs_lines)
{
    for (size_t i = 0; i < runs->rows.count; i++) {
        const struct sprof_run_row *row = &runs->rows.items[i];
        struct module_cost *cost = cost_of(runs, costs, row->label.module);
        if (!cost)
            return false;
        cost->all[row->side] += (double)row->cost.samples;
        if (needs_lines ? !row->label.file : row->label.is_unnamed)
            cost->unknown[row->side] += (double)row->cost.samples;
    }
    return true;
}

bool sprof_merge_uneven_modules(struct sprof_runs *runs, bool needs_lines)
{
    struct sprof_map costs = SPROF_MAP_OF(struct module_cost);
    bool ok = add_up_modules(runs, &costs, needs_lines);
    bool has_merged = false;
    for (size_t i = 0; ok && i < runs->rows.count; i++) {
        struct sprof_run_label *label = &runs->rows.items[i].label;
        const struct module_cost *cost = cost_of(runs, &costs, label->module);
        ok = cost != NULL;
        if (ok && (is_stripped_only_on(cost, SPROF_BEFORE, SPROF_AFTER) ||
                   is_stripped_only_on(cost, SPROF_AFTER, SPROF_BEFORE))) {
            *label = (struct sprof_run_label){
                .module = label->module, .function = WHOLE_MODULE, .short_function = WHOLE_MODULE};
            has_merged = true;
        }
    }
    sprof_map_clear(&costs);
    return ok && (!has_merged ||
                  sprof_summary_add_note(
                      &runs->notes, "a module with names or lines on one side only is compared "
                                    "as a whole: build both alike, or pass --debug-dir"));
}
