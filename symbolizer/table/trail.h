/* Remembers which rows each stack or cell was charged to, so that the samples of a burst can follow
 * it there. Without bursts in the profile, it does nothing. */
#ifndef SPROF_TABLE_TRAIL_H
#define SPROF_TABLE_TRAIL_H

#include "analysis/profile.h"

struct sprof_row;
struct sprof_table;

/* Steps are numbered from 1. The first charges nothing, and ends every list. */
struct sprof_trail_step {
    struct sprof_row *row;
    uint32_t next;
    bool is_total;
};

/* It covers only the stacks and cells that some burst has. */
struct sprof_trail {
    SPROF_VEC(uint32_t) first_steps; /* by segment; 0 for one that no burst has */
    SPROF_VEC(struct sprof_trail_step) steps;
    struct sprof_map cell_rows;
};

/* These add the stack's own or total cost to the row's. */
void sprof_charge_self(struct sprof_table *table, struct sprof_row *row, uint32_t stack);
void sprof_charge_total(struct sprof_table *table, struct sprof_row *row, uint32_t stack);

/* Adds one of the profile's cells to both the row's self and its total. */
void sprof_charge_cell(struct sprof_table *table, struct sprof_row *row,
                       const struct sprof_cell_cost *cost);

/* Makes the rows' variances allow for bursts, once all is charged, and clears the trail. */
void sprof_follow_trail(struct sprof_table *table);

void sprof_trail_clear(struct sprof_trail *trail);

#endif
