#include "history/kind.h"

#include <linux/perf_event.h>

static enum sprof_branch_kind kind_of_type(uint8_t type)
{
    static const enum sprof_branch_kind kinds[] = {
        [PERF_BR_COND] = SPROF_KIND_CONDITIONAL,       [PERF_BR_UNCOND] = SPROF_KIND_JUMP,
        [PERF_BR_IND] = SPROF_KIND_INDIRECT_JUMP,      [PERF_BR_CALL] = SPROF_KIND_CALL,
        [PERF_BR_IND_CALL] = SPROF_KIND_INDIRECT_CALL, [PERF_BR_RET] = SPROF_KIND_RETURN,
        [PERF_BR_SYSCALL] = SPROF_KIND_SYSCALL,        [PERF_BR_SYSRET] = SPROF_KIND_RETURN};
    return type < SPROF_COUNT_OF(kinds) ? kinds[type] : SPROF_KIND_UNKNOWN;
}

enum sprof_branch_kind sprof_branch_kind_of(struct sprof_code *code, uint32_t edge, uint8_t type)
{
    const struct sprof_catalog *catalog = code->profile->catalog;
    const struct sprof_edge *ends = sprof_catalog_edge(catalog, edge);
    const struct sprof_location *from = sprof_catalog_location(catalog, ends->from);
    struct sprof_instruction instruction;
    if (!sprof_code_decode(code, from->module, from->offset, &instruction))
        return kind_of_type(type);
    if (instruction.flow != SPROF_FLOW_SYSCALL && sprof_is_in_kernel(catalog, ends->to))
        return SPROF_KIND_INTERRUPT;
    switch (instruction.flow) {
    case SPROF_FLOW_SYSCALL:
        return SPROF_KIND_SYSCALL;
    case SPROF_FLOW_CONDITIONAL:
        return SPROF_KIND_CONDITIONAL;
    case SPROF_FLOW_JUMP:
        return instruction.has_target ? SPROF_KIND_JUMP : SPROF_KIND_INDIRECT_JUMP;
    case SPROF_FLOW_CALL:
        return instruction.has_target ? SPROF_KIND_CALL : SPROF_KIND_INDIRECT_CALL;
    case SPROF_FLOW_RETURN:
        return SPROF_KIND_RETURN;
    default:
        return SPROF_KIND_UNKNOWN;
    }
}

const char *sprof_branch_kind_name(enum sprof_branch_kind kind)
{
    static const char *const names[] = {
        [SPROF_KIND_CONDITIONAL] = "conditional",     [SPROF_KIND_JUMP] = "jump",
        [SPROF_KIND_INDIRECT_JUMP] = "indirect jump", [SPROF_KIND_CALL] = "call",
        [SPROF_KIND_INDIRECT_CALL] = "indirect call", [SPROF_KIND_RETURN] = "return",
        [SPROF_KIND_SYSCALL] = "system call",         [SPROF_KIND_INTERRUPT] = "interrupt"};
    return names[kind];
}
