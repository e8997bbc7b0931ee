/* OpenSSL's SHA-2 slides its stack pointer down an aligned frame, and its CFI finds the caller
 * through a word below the stack pointer, which the kernel does not copy. The prologue saved that
 * word in the frame too. */
#ifndef SPROF_UNWIND_MOVING_FRAME_H
#define SPROF_UNWIND_MOVING_FRAME_H

#include "unwind/text.h"

/* The rule for this one stack, of the function at `entry`. It is given only if the prologue, run
 * from the stack pointer that was found, would have saved it just where it was found. */
bool sprof_moving_frame_rule(struct sprof_text *text, uint64_t entry,
                             const struct sprof_span *stack, uint64_t sp, struct sprof_rule *rule);

#endif
