/* How often each basic block ran, and how long it took. */
#ifndef SPROF_HISTORY_EXECUTIONS_H
#define SPROF_HISTORY_EXECUTIONS_H

#include "history/scale.h"

struct sprof_block_count {
    double executions; /* in the run; on a relative scale, the times that histories show it */
    /* Cycles are measured from one taken branch to the next. These are of the timed ranges through
     * this block that have the fewest blocks, `timed_blocks`, which is 0 when there are none. */
    uint64_t timed;
    uint64_t cycles;
    uint32_t timed_blocks;
};

struct sprof_executions {
    enum sprof_scale scale;
    struct sprof_map blocks; /* from the struct sprof_position of a block's start to the above */
};

/* Splits the code's blocks at the observed targets, then counts them. It may read the recordings
 * again. The caller clears `blocks` whatever the result. */
bool sprof_count_executions(struct sprof_history *history, struct sprof_executions *executions,
                            struct sprof_error *error);

#endif
