/* A table whose rows are the distinct paths of calls, from the root down. */
#ifndef SPROF_TABLE_CALL_TREE_H
#define SPROF_TABLE_CALL_TREE_H

#include "table/table.h"

/* Cut stacks hang below a root called "[truncated]". With `merge_namesakes`, functions of one name
 * are one function, whatever their module. */
void sprof_charge_call_tree(struct sprof_table *table, bool merge_namesakes);

/* Reorders rows that were sorted by total, so that each is followed by all that is below it. */
void sprof_arrange_call_tree(struct sprof_table *table);

/* Gives the arranged rows their guides. */
void sprof_draw_call_tree(struct sprof_table *table);

#endif
