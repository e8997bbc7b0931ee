/* Frame pointers, for where CFI or the stack copy ends. */
#ifndef SPROF_UNWIND_FRAME_POINTER_H
#define SPROF_UNWIND_FRAME_POINTER_H

#include "unwind/walk.h"

/* Moves the registers past a frame that has no rule, if the frame pointer is provably its own. */
enum sprof_stack_end sprof_step_by_frame_pointer(struct sprof_walk *walk);

/* Adds the callers that lie beyond the copy, from the kernel's chain, as far as they are certain.
 * Returns why the stack ends. */
enum sprof_stack_end sprof_follow_kernel_chain(struct sprof_walk *walk);

/* The index in the sample's chain of the return address in the record that the last frame's frame
 * pointer points at. */
bool sprof_find_in_chain(const struct sprof_walk *walk, size_t *index);

#endif
