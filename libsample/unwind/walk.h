/* The state of one sample's unwinding. */
#ifndef SPROF_UNWIND_WALK_H
#define SPROF_UNWIND_WALK_H

#include "unwind/lookup.h"

enum sprof_virtual_machine {
    SPROF_VM_UNKNOWN,
    SPROF_VM_V8,
    SPROF_VM_HOTSPOT
};

struct sprof_walk {
    struct sprof_unwinder *unwinder;
    const struct sprof_process *process;
    const struct sprof_raw_sample *sample;
    struct sprof_frames *frames;
    struct sprof_span stack;
    uint64_t sampled_fp;
    bool jit_keeps_frame_pointers;       /* a JIT frame of this stack has been proved to */
    uint8_t runtime;                     /* that made the generated code of this stack */
    const struct sprof_mapping *v8_code; /* that holds its builtins, once found by their frames */
    bool may_have_switched;              /* to another stack */

    /* Of the last frame so far. */
    struct sprof_user_frame frame;
    const struct sprof_rule *rule;
    struct sprof_registers registers;
};

/* Makes `frame` the last frame, if it can be a real one and is wanted. */
static inline enum sprof_stack_end sprof_walk_add(struct sprof_walk *walk,
                                                  struct sprof_user_frame frame)
{
    struct sprof_frames *frames = walk->frames;
    if (frames->count == frames->limit)
        return SPROF_STACK_LIMITED;
    const struct sprof_rule *rule = sprof_rule_of(walk->unwinder, walk->process, frame);
    if (rule->kind == SPROF_RULE_UNMAPPED && frames->count > 0)
        return SPROF_STACK_CUT_INVALID;
    walk->frame = frame;
    walk->rule = rule;
    /* A handler returns to the first byte of the signal trampoline, which follows no call. */
    frame.is_return &= !rule->is_signal;
    frames->items[frames->count++] = frame;
    return SPROF_STEPPED;
}

static inline struct sprof_user_frame sprof_return_frame(uint64_t return_addr)
{
    return (struct sprof_user_frame){return_addr & SPROF_CODE_ADDRESS_MASK, true};
}

static inline const struct sprof_rule *sprof_rule_of_caller(const struct sprof_walk *walk,
                                                            uint64_t return_addr)
{
    return sprof_rule_of(walk->unwinder, walk->process, sprof_return_frame(return_addr));
}

/* What a frame pointer points at. */
struct sprof_frame_record {
    uint64_t caller_fp;
    uint64_t return_addr;
};

static inline bool sprof_read_frame_record(const struct sprof_walk *walk, uint64_t fp,
                                           struct sprof_frame_record *record)
{
    return sprof_span_word(&walk->stack, fp, &record->caller_fp) &&
           sprof_span_word(&walk->stack, fp + SPROF_WORD, &record->return_addr);
}

#endif
