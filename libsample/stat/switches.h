/* The context switches that the scheduler has noted for a target's threads, which anyone may read.
 */
#ifndef SPROF_STAT_SWITCHES_H
#define SPROF_STAT_SWITCHES_H

#include "target/target.h"

/* Zeroed, it has seen no thread. */
struct sprof_switch_count {
    struct sprof_map by_thread;     /* as last read */
    struct sprof_schedule_stat sum; /* of those readings, also of the threads that have ended */
};

/* Reads the threads that the target's processes have now. False when memory runs out. */
bool sprof_switch_count_update(struct sprof_switch_count *switches,
                               const struct sprof_target *target);

#endif
