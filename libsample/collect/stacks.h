/* Builds a sample's stack from its kernel frames and its user frames, however those were taken. */
#ifndef SPROF_COLLECT_STACKS_H
#define SPROF_COLLECT_STACKS_H

#include "collect/locator.h"
#include "process/tasks.h"
#include "unwind/unwind.h"

struct sprof_stack_builder {
    struct sprof_unwinder *unwinder;
    bool foreign; /* both as in sprof_collector_options */
    uint32_t max_callers;
    uint32_t shed_callers; /* a lower limit for the time being; 0: none */
    struct sprof_user_frame frames[SPROF_MAX_STACK_DEPTH];
};

/* Run-time addresses, which owe nothing to the catalog. */
struct sprof_built_stack {
    struct sprof_frames kernel;
    struct sprof_frames user; /* its end is the whole stack's */
    bool is_outside;          /* the user frame is a guest's or a hypervisor's */
};

/* The frames are the builder's, until its next call. With `user_only`, a sample whose interrupt
 * came just after an entry to the kernel goes to the user code that caused it. */
void sprof_build_stack(struct sprof_stack_builder *builder, struct sprof_task *task,
                       const struct sprof_record *record, bool user_only,
                       struct sprof_built_stack *stack);

/* The stack's id in the locator's catalog, by the task's present mappings. SPROF_NO_ID when memory
 * runs out. */
uint32_t sprof_intern_stack(struct sprof_locator *locator, struct sprof_task *task,
                            const struct sprof_built_stack *stack);

#endif
