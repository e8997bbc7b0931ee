/* Follows every path from a function's entry, to find the rule at each instruction. */
#ifndef SPROF_UNWIND_FLOW_H
#define SPROF_UNWIND_FLOW_H

#include "unwind/frame_state.h"
#include "unwind/text.h"

/* The weaker the reason to take an address for an entry, the more its code has to prove. */
enum sprof_start_kind {
    SPROF_START_NAMED,   /* by a symbol: the code must not contradict it */
    SPROF_START_CALLED,  /* as if padded, but a tail call will do too, or a path without calls */
    SPROF_START_LOADED,  /* as if padded, unless a call is unaligned: then as if only possible */
    SPROF_START_PADDED,  /* each instruction must lead to a return, or to an aligned call */
    SPROF_START_POSSIBLE /* each must lead to a return */
};

struct sprof_function_start {
    uint64_t start;
    uint64_t end; /* no path is followed beyond it */
    enum sprof_start_kind kind;
};

struct sprof_rule_sink {
    void (*take)(void *context, uint64_t elf_addr, uint64_t length, const struct sprof_rule *rule);
    void *context;
};

/* Gives the sink the rules that can be proved, in order of address. A length may be 0. */
void sprof_follow_flow(struct sprof_text *text, struct sprof_function_start entry,
                       struct sprof_rule_sink sink);

/* The state before the instruction that holds an address. False unless that can be proved. */
bool sprof_flow_state_at(struct sprof_text *text, struct sprof_function_start entry,
                         uint64_t elf_addr, struct sprof_frame_state *state);

#endif
