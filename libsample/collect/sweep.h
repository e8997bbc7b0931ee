/* Forgets what has gone from the host without a record saying so: tasks whose EXIT record was
 * lost, and code and data that were unmapped. */
#ifndef SPROF_COLLECT_SWEEP_H
#define SPROF_COLLECT_SWEEP_H

#include "process/tasks.h"

struct sprof_task_id {
    int32_t pid;
    int32_t tid;
};

/* Zeroed, it is ready. */
struct sprof_sweep {
    size_t survivors;
    size_t looks; /* at data maps, which take turns */
    /* Found gone by the last call. Their last records may have been in the rings then. */
    SPROF_VEC(struct sprof_task_id) gone;
};

/* Call it now and then, after a drain. It costs little unless the tasks have doubled in number.
 * False when memory runs out. */
bool sprof_sweep(struct sprof_sweep *sweep, struct sprof_tasks *tasks);
void sprof_sweep_clear(struct sprof_sweep *sweep);

#endif
