/* Builds a sample's stack from its kernel frames and its user frames, however those were taken. */
#ifndef SPROF_COLLECT_STACKS_H
#define SPROF_COLLECT_STACKS_H

#include "collect/locator.h"
#include "process/tasks.h"
#include "unwind/unwind.h"

struct sprof_stack_builder {
    struct sprof_locator *locator;
    struct sprof_unwinder *unwinder;
    bool foreign; /* both as in sprof_collector_options */
    uint32_t max_callers;
    uint32_t shed_callers; /* a lower limit for the time being; 0: none */
    struct sprof_user_frame frames[SPROF_MAX_STACK_DEPTH];
};

/* The stack's id in the locator's catalog. SPROF_NO_ID when memory runs out. With `user_only`, a
 * sample whose interrupt came just after an entry to the kernel goes to the user code that caused
 * it. */
uint32_t sprof_build_stack(struct sprof_stack_builder *builder, struct sprof_task *task,
                           const struct sprof_record *record, bool user_only);

#endif
