#include "unwind/cfi.h"

#include <dwarf.h>
#include <stdlib.h>

struct place {
    enum {
        UNDEFINED,
        UNCHANGED,
        AT_OFFSET,
        AT_FP,
        IS_CFA,
        IN_REGISTER,
        COMPUTED
    } kind;
    int64_t number; /* the offset from the CFA, or the register */
};

static struct place place_of(Dwarf_Frame *frame, int number)
{
    Dwarf_Op storage[3];
    Dwarf_Op *ops;
    size_t count;
    if (dwarf_frame_register(frame, number, storage, &ops, &count) != 0)
        return (struct place){COMPUTED, 0};
    if (count == 0)
        return (struct place){ops ? UNDEFINED : UNCHANGED, 0};
    if (count == 1 && ops[0].atom == DW_OP_regx)
        return (struct place){IN_REGISTER, (int64_t)ops[0].number};
    if (count == 2 && ops[0].atom == DW_OP_call_frame_cfa) {
        if (ops[1].atom == DW_OP_plus_uconst)
            return (struct place){AT_OFFSET, (int64_t)ops[1].number};
        if (ops[1].atom == DW_OP_stack_value)
            return (struct place){IS_CFA, 0};
        if (ops[1].atom == DW_OP_breg0 + SPROF_REG_FP && ops[1].number == 0)
            return (struct place){AT_FP, 0};
    }
    return (struct place){COMPUTED, 0};
}

static bool state_cfa(Dwarf_Frame *frame, struct sprof_rule *rule)
{
    Dwarf_Op *ops;
    size_t count;
    if (dwarf_frame_cfa(frame, &ops, &count) != 0 || count != 1 || ops->atom != DW_OP_bregx ||
        ops->number >= SPROF_REG_PC || (int64_t)ops->number2 != (int32_t)ops->number2)
        return false;
    rule->cfa_register = (uint8_t)ops->number;
    rule->cfa_offset = (int32_t)ops->number2;
    return true;
}

static bool state_return(struct place place, struct sprof_rule *rule)
{
    if (place.kind == UNCHANGED)
        return SPROF_HAS_LINK_REGISTER;
    rule->return_offset = (int32_t)place.number;
    /* See repair.c for the one place where it lies above the frame. */
    return place.kind == AT_OFFSET && place.number == rule->return_offset &&
           (place.number < 0 || (SPROF_HAS_LINK_REGISTER && place.number == SPROF_WORD));
}

/* A frame record is the caller's frame pointer with the return address above it. Compilers for
 * arm64 point the frame pointer at theirs, but leave the CFA on the stack pointer. */
static bool is_frame_record(const struct sprof_rule *rule, int64_t saved_fp_offset)
{
    return saved_fp_offset + SPROF_WORD == rule->return_offset &&
           (rule->cfa_register == SPROF_REG_FP ? rule->cfa_offset == -saved_fp_offset
                                               : SPROF_HAS_LINK_REGISTER);
}

static bool state_saved_registers(Dwarf_Frame *frame, struct sprof_rule *rule)
{
    for (size_t i = 0; i < SPROF_CALLEE_SAVED_COUNT; i++) {
        uint8_t number = sprof_arch_callee_saved[i];
        struct place place = place_of(frame, number);
        /* libdw calls rbx undefined wherever the CFI does not mention it. */
        if (place.kind == UNCHANGED || place.kind == UNDEFINED)
            continue;
        int16_t words = (int16_t)(place.number / SPROF_WORD);
        if (place.kind != AT_OFFSET || (int64_t)words * SPROF_WORD != place.number)
            return false;
        rule->saved[rule->saved_count].words = words;
        rule->saved[rule->saved_count++].number = number;
        if (number == SPROF_REG_FP)
            rule->keeps_frame_pointer = is_frame_record(rule, place.number);
    }
    return true;
}

static struct sprof_rule rule_of(Dwarf_Frame *frame, bool is_signal)
{
    struct place return_place = place_of(frame, SPROF_REG_RETURN);
    if (return_place.kind == UNDEFINED)
        return (struct sprof_rule){.kind = SPROF_RULE_OUTERMOST};
    if (is_signal)
        return (struct sprof_rule){.kind = SPROF_RULE_LIBUNWIND, .is_signal = true};

    /* libunwind takes the CFA for the caller's stack pointer, whatever the CFI says. */
    struct place stack = place_of(frame, SPROF_REG_SP);
    if (stack.kind == IN_REGISTER && (uint64_t)stack.number < SPROF_REG_PC)
        return (struct sprof_rule){.kind = SPROF_RULE_LIBUNWIND,
                                   .moves_stack = true,
                                   .stack_register = (uint16_t)stack.number};
    if (stack.kind != IS_CFA && stack.kind != UNCHANGED && stack.kind != UNDEFINED)
        return (struct sprof_rule){.kind = SPROF_RULE_UNUSABLE};

    struct sprof_rule rule = {.kind = SPROF_RULE_OFFSETS};
    if (!state_cfa(frame, &rule) || !state_return(return_place, &rule))
        return (struct sprof_rule){.kind = SPROF_RULE_LIBUNWIND};
    if (state_saved_registers(frame, &rule))
        return rule;
    if (place_of(frame, SPROF_REG_FP).kind != AT_FP)
        return (struct sprof_rule){.kind = SPROF_RULE_LIBUNWIND};
    rule.kind = SPROF_RULE_REALIGNED;
    rule.saved_count = 0;
    return rule;
}

/* libunwind would trap on a division that overflows, and a jump could hide one or loop. */
static bool is_harmless(const Dwarf_Op *ops, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (ops[i].atom == DW_OP_div || ops[i].atom == DW_OP_skip || ops[i].atom == DW_OP_bra)
            return false;
    }
    return true;
}

static bool has_harmless_expressions(Dwarf_Frame *frame)
{
    Dwarf_Op storage[3];
    Dwarf_Op *ops;
    size_t count;
    for (int i = 0; i < SPROF_REG_COUNT; i++) {
        if (dwarf_frame_register(frame, i, storage, &ops, &count) != 0 || !is_harmless(ops, count))
            return false;
    }
    return dwarf_frame_cfa(frame, &ops, &count) == 0 && is_harmless(ops, count);
}

bool sprof_cfi_rule(Dwarf_CFI *cfi, uint64_t elf_addr, struct sprof_rule *rule, uint64_t *length)
{
    Dwarf_Frame *frame;
    if (!cfi || dwarf_cfi_addrframe(cfi, elf_addr, &frame) != 0)
        return false;
    /* The row's start is of no use: after DW_CFA_restore_state, libdw gives too early a one. */
    Dwarf_Addr end;
    bool is_signal;
    bool is_usual = dwarf_frame_info(frame, NULL, &end, &is_signal) == SPROF_REG_RETURN;
    *rule = rule_of(frame, is_signal);
    bool needs_libunwind = rule->kind == SPROF_RULE_LIBUNWIND || rule->kind == SPROF_RULE_REALIGNED;
    if (!is_usual || (needs_libunwind && !has_harmless_expressions(frame)))
        *rule = (struct sprof_rule){.kind = SPROF_RULE_UNUSABLE};
    free(frame);
    *length = end - elf_addr;
    return end > elf_addr;
}
