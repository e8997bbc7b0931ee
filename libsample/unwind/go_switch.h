/* From work on a thread's own stack back to the goroutine that asked for it. */
#ifndef SPROF_UNWIND_GO_SWITCH_H
#define SPROF_UNWIND_GO_SWITCH_H

#include "unwind/walk.h"

/* Both are for a last frame whose rule is SPROF_RULE_SWITCHED. */

/* True when it was on the thread's own stack already, and its rule of offsets holds. */
bool sprof_go_has_not_switched(const struct sprof_walk *walk);

/* Adds what the sample's frame-pointer chain
 * proves, and returns why the stack ends there. */
enum sprof_stack_end sprof_cross_go_switch(struct sprof_walk *walk);

#endif
