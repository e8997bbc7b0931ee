/* Fibers and coroutines. Nothing calls one's entry function: a library plants a return address for
 * it, which is either 0 or code that follows no call. */
#ifndef SPROF_UNWIND_FIBER_H
#define SPROF_UNWIND_FIBER_H

#include "unwind/walk.h"

bool sprof_is_planted(struct sprof_unwinder *unwinder, const struct sprof_process *process,
                      struct sprof_user_frame frame);

/* For a walk that has been cut. If it has passed a fiber's entry function, makes that the last
 * frame. */
bool sprof_end_at_fiber_entry(struct sprof_walk *walk);

#endif
