#include "diff/renames.h"

#include <string.h>

/* Below this share of its side, a name may be missing from the other side by chance. */
static const double COSTLY_SHARE = 0.05;

struct name_cost {
    const char *name;
    double sums[SPROF_SIDES];
};

static const char **name_of(struct sprof_run_row *row)
{
    return row->label.task ? &row->label.task : &row->label.module;
}

static bool add_up_names(struct sprof_runs *runs, struct sprof_map *costs)
{
    for (size_t i = 0; i < runs->rows.count; i++) {
        struct sprof_run_row *row = &runs->rows.items[i];
        const char *name = *name_of(row);
        if (!name)
            continue;
        struct name_cost *cost = sprof_map_put(costs, name, strlen(name), NULL);
        if (!cost)
            return false;
        cost->name = name;
        cost->sums[row->side] += (double)row->cost.count;
    }
    return true;
}

/* NULL unless there is exactly one. */
static const char *name_only_on(const struct sprof_runs *runs, const struct sprof_map *costs,
                                enum sprof_side side, enum sprof_side other)
{
    const char *found = NULL;
    for (size_t i = 0; i < sprof_map_count(costs); i++) {
        const struct name_cost *cost = sprof_map_at(costs, i);
        if (cost->sums[other] > 0 ||
            cost->sums[side] < COSTLY_SHARE * runs->experiment.total[side].sum)
            continue;
        if (found)
            return NULL;
        found = cost->name;
    }
    return found;
}

bool sprof_follow_rename(struct sprof_runs *runs)
{
    struct sprof_map costs = SPROF_MAP_OF(struct name_cost);
    bool ok = add_up_names(runs, &costs);
    const char *old_name = name_only_on(runs, &costs, SPROF_BEFORE, SPROF_AFTER);
    const char *new_name = name_only_on(runs, &costs, SPROF_AFTER, SPROF_BEFORE);
    sprof_map_clear(&costs);
    if (!ok || !old_name || !new_name)
        return ok;
    for (size_t i = 0; i < runs->rows.count; i++) {
        const char **name = name_of(&runs->rows.items[i]);
        if (*name == old_name)
            *name = new_name;
    }
    struct sprof_error note;
    sprof_error_set(&note, "%s is only before and %s only after, so they are compared as one row",
                    old_name, new_name);
    return sprof_summary_add_note(&runs->notes, note.message);
}
