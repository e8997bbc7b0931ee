/* Finds the functions that a name, or a part of one, stands for. */
#ifndef SPROF_VIEW_CHOOSE_H
#define SPROF_VIEW_CHOOSE_H

#include "table/table.h"

/* Fills an empty table with functions, and leaves in its `rows` those that match, hottest first.
 * They all have one name. */
bool sprof_choose_functions(struct sprof_table *table, const char *typed,
                            struct sprof_error *error);

#endif
