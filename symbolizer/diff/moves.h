/* Sets rows that appeared against those that vanished, since a rename only moves cost. */
#ifndef SPROF_DIFF_MOVES_H
#define SPROF_DIFF_MOVES_H

#include "diff/match.h"

struct sprof_rise {
    const struct sprof_match *row;      /* NULL when no row rose beyond noise */
    const struct sprof_match *replaced; /* the costliest row that it was set against, or NULL */
    size_t other_new_rows;              /* that may hold the rise in its place */
    double cost;                        /* for a run */
};

/* Finds the largest rise of a row that is neither noise nor a move. `rows_nest` says that one row's
 * cost may be in another's too. False when memory runs out. */
bool sprof_find_worst_rise(const struct sprof_runs *runs, const struct sprof_map *matches,
                           bool rows_nest, struct sprof_rise *worst);

#endif
