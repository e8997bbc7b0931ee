#include "unwind/go.h"

static struct sprof_rule rule_of_frame(int32_t size)
{
    struct sprof_rule rule = {.kind = SPROF_RULE_OFFSETS, .cfa_register = SPROF_REG_SP};
    if (SPROF_HAS_LINK_REGISTER) {
        rule.cfa_offset = size;
        rule.return_offset = -size;
        return rule;
    }
    rule.cfa_offset = size + SPROF_WORD;
    rule.return_offset = -SPROF_WORD;
    if (size > 0) {
        rule.keeps_frame_pointer = true;
        rule.saved_count = 1;
        rule.saved[0].words = -2;
        rule.saved[0].number = SPROF_REG_FP;
    }
    return rule;
}

bool sprof_go_rule(const struct sprof_go_table *table, uint64_t elf_addr, struct sprof_rule *rule,
                   uint64_t *length)
{
    struct sprof_go_function function;
    int32_t size;
    if (!sprof_go_function_at(table, elf_addr, &function) ||
        !sprof_go_frame_size(table, &function, elf_addr, &size, length))
        return false;
    /* The scheduler runs on a thread's own stack, which mcall starts afresh. */
    if (function.is_outermost || strcmp(function.name, "runtime.mcall") == 0)
        *rule = (struct sprof_rule){.kind = SPROF_RULE_OUTERMOST};
    else if (function.switches_stack)
        *rule = (struct sprof_rule){.kind = SPROF_RULE_SWITCHED};
    else
        *rule = rule_of_frame(size);
    return true;
}
