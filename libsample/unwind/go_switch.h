/* From work on a thread's own stack back to the goroutine that asked for it. */
#ifndef SPROF_UNWIND_GO_SWITCH_H
#define SPROF_UNWIND_GO_SWITCH_H

#include "unwind/walk.h"

/* For a last frame whose rule is SPROF_RULE_SWITCHED. Adds what the sample's frame-pointer chain
 * proves, and returns why the stack ends there. */
enum sprof_stack_end sprof_cross_go_switch(struct sprof_walk *walk);

#endif
