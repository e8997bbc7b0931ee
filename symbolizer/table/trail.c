#include "table/trail.h"

#include "table/table.h"

enum {
    LAST_STEP = 1
};

static bool has_bursts(const struct sprof_table *table)
{
    return table->profile->bursts.count > 0 && !table->failed;
}

static uint32_t *first_step_of(const struct sprof_table *table, uint32_t stack)
{
    return &table->trail.first_steps.items[sprof_segment_of(&table->profile->stack_costs, stack)];
}

static bool open_stack_trail(struct sprof_table *table)
{
    const struct sprof_profile *profile = table->profile;
    if (!sprof_vec_resize(&table->trail.first_steps, profile->stack_costs.segment_count) ||
        !sprof_vec_resize(&table->trail.steps, LAST_STEP))
        return false;
    for (size_t i = 0; i < profile->bursts.samples.count; i++) {
        uint32_t stack = profile->bursts.samples.items[i].cell.stack;
        for (; stack >= SPROF_FIRST_STACK;
             stack = sprof_catalog_stack(profile->catalog, stack)->caller) {
            if (!sprof_ends_segment(&profile->stack_costs, stack))
                continue;
            if (*first_step_of(table, stack))
                break;
            *first_step_of(table, stack) = LAST_STEP;
        }
        *first_step_of(table, stack) = LAST_STEP;
    }
    return true;
}

static void add_step(struct sprof_table *table, struct sprof_row *row, uint32_t stack,
                     bool is_total)
{
    if (has_bursts(table) && table->trail.steps.count == 0)
        table->failed = !open_stack_trail(table);
    if (!has_bursts(table) || *first_step_of(table, stack) == 0)
        return;
    uint32_t *first = first_step_of(table, stack);
    table->failed =
        !sprof_vec_push(&table->trail.steps, (struct sprof_trail_step){row, *first, is_total});
    *first = (uint32_t)table->trail.steps.count;
}

void sprof_charge_self(struct sprof_table *table, struct sprof_row *row, uint32_t stack)
{
    const struct sprof_profile *profile = table->profile;
    if (!sprof_has_self(&profile->stack_costs, stack))
        return;
    sprof_costs_add(row->costs, sprof_profile_self(profile, stack), profile->events.count);
    add_step(table, row, stack, false);
}

void sprof_charge_total(struct sprof_table *table, struct sprof_row *row, uint32_t stack)
{
    size_t events = table->profile->events.count;
    sprof_costs_add(row->costs + events, sprof_profile_total(table->profile, stack), events);
    add_step(table, row, stack, true);
}

static bool open_cell_trail(struct sprof_table *table)
{
    const struct sprof_bursts *bursts = &table->profile->bursts;
    table->trail.cell_rows = SPROF_MAP_OF(struct sprof_row *);
    for (size_t i = 0; i < bursts->samples.count; i++)
        if (!sprof_map_put(&table->trail.cell_rows, &bursts->samples.items[i].cell,
                           sizeof(struct sprof_cell), NULL))
            return false;
    return true;
}

/* NULL for a cell that no burst has. */
static struct sprof_row **row_of_cell(const struct sprof_table *table,
                                      const struct sprof_cell *cell)
{
    return (struct sprof_row **)sprof_map_find(&table->trail.cell_rows, cell, sizeof(*cell));
}

void sprof_charge_cell(struct sprof_table *table, struct sprof_row *row,
                       const struct sprof_cell_cost *cost)
{
    for (enum sprof_order side = SPROF_ORDER_SELF; side <= SPROF_ORDER_TOTAL; side++)
        sprof_costs_add(&row->costs[sprof_cost_index(table, side, cost->cell.event)], &cost->cost,
                        1);
    if (has_bursts(table) && table->trail.cell_rows.value_size == 0)
        table->failed = !open_cell_trail(table);
    struct sprof_row **charged = has_bursts(table) ? row_of_cell(table, &cost->cell) : NULL;
    if (charged)
        *charged = row;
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
    for (enum sprof_order order = SPROF_ORDER_SELF; order <= SPROF_ORDER_TOTAL; order++)
        reach(sums, *row_of_cell(table, &sample->cell), order, sample);
}

static void follow_stack(const struct sprof_table *table, struct sprof_burst_sum *sums,
                         const struct sprof_burst_sample *sample)
{
    const struct sprof_profile *profile = table->profile;
    for (uint32_t stack = sample->cell.stack;;
         stack = sprof_catalog_stack(profile->catalog, stack)->caller) {
        uint32_t number =
            sprof_ends_segment(&profile->stack_costs, stack) ? *first_step_of(table, stack) : 0;
        while (number > LAST_STEP) {
            const struct sprof_trail_step *step = &table->trail.steps.items[number - 1];
            if (step->is_total || stack == sample->cell.stack)
                reach(sums, step->row, step->is_total ? SPROF_ORDER_TOTAL : SPROF_ORDER_SELF,
                      sample);
            number = step->next;
        }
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
            (table->trail.steps.count > 0 ? follow_stack : follow_cell)(table, sums, sample);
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
    bool has_trail = table->trail.cell_rows.value_size > 0 || table->trail.steps.count > 0;
    for (uint32_t event = 0; has_trail && !table->failed && event < table->profile->events.count;
         event++)
        follow_event(table, event);
    sprof_trail_clear(&table->trail);
}

void sprof_trail_clear(struct sprof_trail *trail)
{
    sprof_vec_free(&trail->first_steps);
    sprof_vec_free(&trail->steps);
    sprof_map_clear(&trail->cell_rows);
    *trail = (struct sprof_trail){0};
}
