/* A table whose rows are the distinct paths of calls, from the root down. */
#ifndef SPROF_TABLE_CALL_TREE_H
#define SPROF_TABLE_CALL_TREE_H

#include "table/table.h"

/* Makes rows only for the roots and the paths with `least_share` of the lead event, and counts the
 * others as left out. With a `top`, it makes little more than that many of the heaviest instead. */
void sprof_charge_call_tree(struct sprof_table *table, size_t top, double least_share);

/* Reorders rows that were sorted by total, so that each is followed by all that is below it. */
void sprof_arrange_call_tree(struct sprof_table *table);

/* Gives the arranged rows their guides. */
void sprof_draw_call_tree(struct sprof_table *table);

/* For a table's `stream_rows`: the whole tree, each row before those below it. */
bool sprof_stream_call_tree(struct sprof_table *table, sprof_row_visitor *visit, void *context);

#endif
