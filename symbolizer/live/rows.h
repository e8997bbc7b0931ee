/* Charges stacks to the rows of a live view. Rows are known by hashes of their names, since each
 * era has ids of its own. */
#ifndef SPROF_LIVE_ROWS_H
#define SPROF_LIVE_ROWS_H

#include "analysis/profile.h"
#include "live/window.h"
#include "sprof/live.h"

/* Its strings are the window's. `self` and `total` are sums of weights. */
struct sprof_row_sum {
    struct sprof_live_row row;
    const char *file; /* of a line; or NULL */
    uint32_t line;
    uint64_t last_charge; /* so that recursion counts once */
};

/* Running out of memory sets `failed` for good. */
struct sprof_live_rows {
    const struct sprof_live_query *query;
    struct sprof_map sums;
    uint64_t charges;
    const struct sprof_era *era;
    SPROF_VEC(uint64_t) function_hashes; /* by the era's ids; 0 until needed */
    bool failed;
};

void sprof_live_rows_enter_era(struct sprof_live_rows *rows, const struct sprof_era *era);
void sprof_live_rows_charge_stack(struct sprof_live_rows *rows, uint32_t stack,
                                  struct sprof_cost cost);
void sprof_live_rows_charge_thread(struct sprof_live_rows *rows, const struct sprof_thread *thread,
                                   struct sprof_cost cost);
void sprof_live_rows_clear(struct sprof_live_rows *rows);

#endif
