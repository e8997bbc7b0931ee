#include "unwind/go.h"

#include "support/vec.h"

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

/* These leave the frame pointer in the stack that they came from while they call on another. */
static bool keeps_chain(const char *name)
{
    static const char *const names[] = {"runtime.systemstack", "runtime.asmcgocall",
                                        "runtime.cgocallback", "runtime.nanotime1", "time.now"};
    for (size_t i = 0; i < SPROF_COUNT_OF(names); i++) {
        if (strcmp(name, names[i]) == 0)
            return !SPROF_HAS_LINK_REGISTER;
    }
    return false;
}

/* It saves the frame pointer only if the record that this points at is its own. */
static struct sprof_rule rule_of_switch(const char *name, int32_t size)
{
    struct sprof_rule rule = rule_of_frame(size);
    rule.kind = SPROF_RULE_SWITCHED;
    rule.keeps_frame_pointer = keeps_chain(name);
    rule.cfa_register = SPROF_REG_FP;
    rule.cfa_offset = 2 * SPROF_WORD;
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
        *rule = rule_of_switch(function.name, size);
    else
        *rule = rule_of_frame(size);
    return true;
}
