/* The columns of a diff. A row's detail is a struct sprof_diff_row. */
#ifndef SPROF_DIFF_COLUMNS_H
#define SPROF_DIFF_COLUMNS_H

#include "diff/match.h"
#include "table/print.h"

struct sprof_diff_row {
    struct sprof_run_label label;
    struct sprof_change change;
    bool is_time;
};

void sprof_diff_add_columns(struct sprof_table *table, const struct sprof_view *view,
                            enum sprof_format format);

/* Such as "1.20 s -> 1.56 s, +30.1% (+24.0% to +36.5%): more". Lasts as long as the table. */
const char *sprof_diff_describe(struct sprof_table *table, const struct sprof_change *change,
                                bool is_time);

const char *sprof_verdict_name(enum sprof_verdict verdict);

#endif
