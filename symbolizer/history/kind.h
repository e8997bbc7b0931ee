/* What sort of branch an edge is. */
#ifndef SPROF_HISTORY_KIND_H
#define SPROF_HISTORY_KIND_H

#include "code/code.h"

enum sprof_branch_kind {
    SPROF_KIND_UNKNOWN,
    SPROF_KIND_CONDITIONAL,
    SPROF_KIND_JUMP,
    SPROF_KIND_INDIRECT_JUMP,
    SPROF_KIND_CALL,
    SPROF_KIND_INDIRECT_CALL,
    SPROF_KIND_RETURN,
    SPROF_KIND_SYSCALL,
    SPROF_KIND_INTERRUPT,
};

/* By the disassembly, or else by the PERF_BR_* type that the hardware gave. */
enum sprof_branch_kind sprof_branch_kind_of(struct sprof_code *code, uint32_t edge, uint8_t type);

static inline bool sprof_is_call(enum sprof_branch_kind kind)
{
    return kind == SPROF_KIND_CALL || kind == SPROF_KIND_INDIRECT_CALL;
}

static inline bool sprof_may_be_conditional(enum sprof_branch_kind kind)
{
    return kind == SPROF_KIND_CONDITIONAL || kind == SPROF_KIND_UNKNOWN;
}

/* Such as "indirect call". NULL when unknown. */
const char *sprof_branch_kind_name(enum sprof_branch_kind kind);

#endif
