/* What is known of a function's registers and frame before one of its instructions. */
#ifndef SPROF_UNWIND_FRAME_STATE_H
#define SPROF_UNWIND_FRAME_STATE_H

#include "unwind/instruction/instruction.h"

/* A register's value is one of these, or else an address, as its offset from the CFA. */
enum {
    SPROF_VALUE_UNKNOWN = INT32_MIN,
    SPROF_VALUE_CALLERS /* what the register held at the entry */
};

struct sprof_frame_state {
    int32_t value[SPROF_REG_PC];
    int32_t slot[SPROF_CALLEE_SAVED_COUNT]; /* where the caller's value is saved, or 0 */
};

static inline bool sprof_value_is_address(int32_t value)
{
    return value > SPROF_VALUE_CALLERS;
}

struct sprof_frame_state sprof_state_at_entry(void);

/* A call is taken to return, and to follow the ABI. */
void sprof_state_apply(struct sprof_frame_state *state, const struct sprof_effect *instruction);

/* Keeps in `state` only what holds in both. True if that changed it. */
bool sprof_state_merge(struct sprof_frame_state *state, const struct sprof_frame_state *other);

/* True when the stack and the callee-saved registers are as they were at the entry. */
bool sprof_state_is_restored(const struct sprof_frame_state *state);

/* SPROF_RULE_NO_CFI when no register tells where the frame is. */
struct sprof_rule sprof_state_rule(const struct sprof_frame_state *state);

#endif
