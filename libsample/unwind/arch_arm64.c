#include <signal.h>
#include <stddef.h>
#include <string.h>
#include <ucontext.h>

#include "support/vec.h"
#include "unwind/rule.h"

const uint8_t sprof_arch_sample_bits[SPROF_REG_COUNT] = {
    0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15, 16,
    17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32,
};

const uint8_t sprof_arch_callee_saved[SPROF_CALLEE_SAVED_COUNT] = {19, 20, 21, 22, 23, 24,
                                                                   25, 26, 27, 28, 29};

#define BR_X17 0xd61f0220U
#define MOV_X8_SIGRETURN 0xd2801168U
#define PUSH_X16_X30 0xa9bf7bf0U
#define SVC_0 0xd4000001U

enum {
    INSTRUCTION_SIZE = 4
};

static uint32_t instruction(const uint8_t *code, ptrdiff_t index)
{
    uint32_t word;
    memcpy(&word, code + index * INSTRUCTION_SIZE, sizeof(word));
    return word;
}

/* Only the PLT's header, which calls the lazy resolver, moves the stack pointer. */
static int32_t bytes_pushed_in_plt(const uint8_t *code)
{
    for (ptrdiff_t i = -1; i >= -SPROF_STUB_REACH / INSTRUCTION_SIZE; i--) {
        if (instruction(code, i) == BR_X17)
            break;
        if (instruction(code, i) == PUSH_X16_X30)
            return 2 * SPROF_WORD;
    }
    return 0;
}

static bool is_sigreturn(const uint8_t *code)
{
    return instruction(code, 0) == MOV_X8_SIGRETURN && instruction(code, 1) == SVC_0;
}

struct sprof_rule sprof_arch_stub_rule(enum sprof_stub_place place, const uint8_t *code,
                                       uint64_t elf_addr)
{
    /* A return address is looked up one byte early. */
    code += -elf_addr % INSTRUCTION_SIZE;
    if (place == SPROF_IN_PLT)
        return (struct sprof_rule){.kind = SPROF_RULE_OFFSETS,
                                   .cfa_register = SPROF_REG_SP,
                                   .cfa_offset = bytes_pushed_in_plt(code)};
    if (!is_sigreturn(code) && !is_sigreturn(code - INSTRUCTION_SIZE))
        return (struct sprof_rule){.kind = SPROF_RULE_NO_CFI};
    return (struct sprof_rule){.kind = SPROF_RULE_SIGNAL_CONTEXT,
                               .is_signal = true,
                               .cfa_offset =
                                   sizeof(siginfo_t) + offsetof(ucontext_t, uc_mcontext.regs)};
}

/* The ways in which compilers open a frame. No call is made without one. */
static bool opens_frame(uint32_t word)
{
    static const struct {
        uint32_t mask;
        uint32_t bits;
    } forms[] = {
        {0xff8003ff, 0xd10003ff}, /* sub sp, sp, #n */
        {0xffe003ff, 0xcb2003ff}, /* sub sp, sp, xn */
        {0x3bc003e0, 0x298003e0}, /* stp a, b, [sp, #n]! */
        {0x3b600fe0, 0x38000fe0}, /* str a, [sp, #n]! */
    };
    for (size_t i = 0; i < SPROF_COUNT_OF(forms); i++) {
        if ((word & forms[i].mask) == forms[i].bits)
            return true;
    }
    return false;
}

bool sprof_arch_is_frameless(const uint8_t *code, size_t size)
{
    for (ptrdiff_t i = 0; i < (ptrdiff_t)(size / INSTRUCTION_SIZE); i++) {
        if (opens_frame(instruction(code, i)))
            return false;
    }
    return true;
}
