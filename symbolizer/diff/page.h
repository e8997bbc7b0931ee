/* A comparison of functions as an HTML page: a differential flame graph beside the table. */
#ifndef SPROF_DIFF_PAGE_H
#define SPROF_DIFF_PAGE_H

#include "diff/columns.h"
#include "sprof/diff.h"

/* `runs` must have kept its stacks. `table` compares by `order`. False only when memory runs out.
 */
bool sprof_diff_print_page(const struct sprof_runs *runs, const struct sprof_diff_options *options,
                           enum sprof_order order, const struct sprof_change *total,
                           struct sprof_table *table, FILE *out);

#endif
