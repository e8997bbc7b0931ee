/* How often each branch instruction went either way. */
#ifndef SPROF_HISTORY_OUTCOMES_H
#define SPROF_HISTORY_OUTCOMES_H

#include "history/history.h"

struct sprof_outcomes {
    uint64_t taken; /* to any target */
    uint64_t not_taken;
    /* Those of `taken` that end a range. A history has one more entry than it has ranges, so only
     * these compare with `not_taken`. */
    uint64_t taken_in_ranges;
};

/* Makes a map from struct sprof_position to struct sprof_outcomes, which the caller clears whatever
 * the result. False when memory runs out. */
bool sprof_count_outcomes(const struct sprof_history *history, struct sprof_map *outcomes);

#endif
