/* Holds where a thread waits, and settles what kind of wait that is. */
#ifndef SPROF_COLLECT_WAITS_H
#define SPROF_COLLECT_WAITS_H

#include "collect/stacks.h"

/* The functions of each image whose names tell what they wait for. Zeroed, it is empty. */
struct sprof_wait_names {
    struct sprof_map by_image;
};

void sprof_wait_names_clear(struct sprof_wait_names *names);

/* False when memory runs out. */
bool sprof_hold_wait(struct sprof_wait_names *names, struct sprof_task *task,
                     const struct sprof_built_stack *stack, const struct sprof_raw_sample *sample);

/* The frames stay the task's. False when it holds none. */
bool sprof_held_stack(const struct sprof_task *task, struct sprof_built_stack *stack);

#endif
