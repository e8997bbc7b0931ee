#include "table/trail.h"

#include "table/table.h"

static bool has_bursts(const struct sprof_table *table)
{
    return table->profile->bursts.count > 0;
}

/* NULL when there is nothing to remember, or no memory for it. */
static struct sprof_trail_stack *trail_of(struct sprof_table *table, uint32_t stack)
{
    struct sprof_trail *trail = &table->trail;
    if (!has_bursts(table))
        return NULL;
    if (trail->stacks.count == 0)
        table->failed |= !sprof_vec_resize(
            &trail->stacks, sprof_catalog_count(table->profile->catalog, SPROF_STACKS));
    return table->failed ? NULL : &trail->stacks.items[stack];
}

void sprof_charge_self(struct sprof_table *table, struct sprof_row *row, uint32_t stack)
{
    const struct sprof_profile *profile = table->profile;
    sprof_costs_add(row->costs, sprof_profile_self(profile, stack), profile->events.count);
    struct sprof_trail_stack *charged = trail_of(table, stack);
    if (charged)
        charged->self = row;
}

void sprof_charge_total(struct sprof_table *table, struct sprof_row *row, uint32_t stack)
{
    size_t events = table->profile->events.count;
    sprof_costs_add(row->costs + events, sprof_profile_total(table->profile, stack), events);
    struct sprof_trail_stack *charged = trail_of(table, stack);
    if (!charged)
        return;
    table->failed |=
        !sprof_vec_push(&table->trail.steps, (struct sprof_trail_step){row, charged->first_total});
    charged->first_total = (uint32_t)table->trail.steps.count;
}

void sprof_charge_cell(struct sprof_table *table, struct sprof_row *row,
                       const struct sprof_cost *cost)
{
    const struct sprof_cell *cell = sprof_map_key(cost);
    for (enum sprof_order side = SPROF_ORDER_SELF; side <= SPROF_ORDER_TOTAL; side++)
        sprof_costs_add(&row->costs[sprof_cost_index(table, side, cell->event)], cost, 1);
    if (!has_bursts(table))
        return;
    if (table->trail.cell_rows.count == 0)
        table->failed |=
            !sprof_vec_resize(&table->trail.cell_rows, sprof_map_count(&table->profile->cells));
    if (!table->failed)
        table->trail.cell_rows.items[sprof_map_index(cost)] = row;
}

/* `sums` has a self and a total for each row. */
static void reach(struct sprof_burst_sum *sums, const struct sprof_row *row, enum sprof_order order,
                  const struct sprof_burst_sample *sample)
{
    if (row)
        sprof_burst_sum_add(&sums[2 * (size_t)sprof_map_index(row) + order], sample);
}

static void follow_cell(const struct sprof_table *table, struct sprof_burst_sum *sums,
                        const struct sprof_burst_sample *sample)
{
    const void *cost = sprof_map_find(&table->profile->cells, &sample->cell, sizeof(sample->cell));
    for (enum sprof_order order = SPROF_ORDER_SELF; order <= SPROF_ORDER_TOTAL; order++)
        reach(sums, table->trail.cell_rows.items[sprof_map_index(cost)], order, sample);
}

static void follow_stack(const struct sprof_table *table, struct sprof_burst_sum *sums,
                         const struct sprof_burst_sample *sample)
{
    const struct sprof_trail *trail = &table->trail;
    uint32_t stack = sample->cell.stack;
    reach(sums, trail->stacks.items[stack].self, SPROF_ORDER_SELF, sample);
    for (;; stack = sprof_catalog_stack(table->profile->catalog, stack)->caller) {
        for (uint32_t step = trail->stacks.items[stack].first_total; step;
             step = trail->steps.items[step - 1].next)
            reach(sums, trail->steps.items[step - 1].row, SPROF_ORDER_TOTAL, sample);
        if (stack < SPROF_FIRST_STACK)
            return;
    }
}

static void follow_event(struct sprof_table *table, uint32_t event)
{
    const struct sprof_profile *profile = table->profile;
    size_t row_count = sprof_map_count(&table->all_rows);
    struct sprof_burst_sum *sums = calloc(2 * row_count + 1, sizeof(*sums));
    table->failed |= !sums;
    if (!sums)
        return;
    for (size_t i = 0; i < profile->bursts.samples.count; i++) {
        const struct sprof_burst_sample *sample = &profile->bursts.samples.items[i];
        if (sample->cell.event == event)
            (table->trail.cell_rows.count > 0 ? follow_cell : follow_stack)(table, sums, sample);
    }
    for (size_t i = 0; i < row_count; i++) {
        struct sprof_row *row = sprof_map_at(&table->all_rows, i);
        for (enum sprof_order order = SPROF_ORDER_SELF; order <= SPROF_ORDER_TOTAL; order++) {
            struct sprof_cost *cost = &row->costs[sprof_cost_index(table, order, event)];
            cost->variance = sprof_bursts_variance(&profile->bursts, &sums[2 * i + order], *cost,
                                                   profile->events.items[event].largest_burst);
        }
    }
    free(sums);
}

void sprof_follow_trail(struct sprof_table *table)
{
    bool has_trail = table->trail.cell_rows.count > 0 || table->trail.stacks.count > 0;
    for (uint32_t event = 0; has_trail && !table->failed && event < table->profile->events.count;
         event++)
        follow_event(table, event);
    sprof_trail_clear(&table->trail);
}

void sprof_trail_clear(struct sprof_trail *trail)
{
    sprof_vec_free(&trail->stacks);
    sprof_vec_free(&trail->steps);
    sprof_vec_free(&trail->cell_rows);
}
