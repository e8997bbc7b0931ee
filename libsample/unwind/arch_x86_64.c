#include <asm/perf_regs.h>
#include <string.h>

#include "unwind/rule.h"

const uint8_t sprof_arch_sample_bits[SPROF_REG_COUNT] = {
    PERF_REG_X86_AX,  PERF_REG_X86_DX,  PERF_REG_X86_CX,  PERF_REG_X86_BX,  PERF_REG_X86_SI,
    PERF_REG_X86_DI,  PERF_REG_X86_BP,  PERF_REG_X86_SP,  PERF_REG_X86_R8,  PERF_REG_X86_R9,
    PERF_REG_X86_R10, PERF_REG_X86_R11, PERF_REG_X86_R12, PERF_REG_X86_R13, PERF_REG_X86_R14,
    PERF_REG_X86_R15, PERF_REG_X86_IP,
};

const uint8_t sprof_arch_callee_saved[SPROF_CALLEE_SAVED_COUNT] = {3, 6, 12, 13, 14, 15};

#define STARTS_WITH(code, bytes) (memcmp((code), (bytes), sizeof(bytes) - 1) == 0)

#define ENDBR64 "\xf3\x0f\x1e\xfa"
#define JMP_DIRECT "\xe9"
#define JMP_VIA_GOT "\xff\x25"
#define MOV_TO_R11 "\x41\xbb"
#define PUSH_FROM_GOT "\xff\x35"
#define PUSH_NUMBER "\x68"
#define PUSH_R11 "\x41\x53"

/* The words that a PLT stub has pushed by now, or -1. lld and mold write no CFI for theirs. */
static int words_pushed_in_plt(const uint8_t *code)
{
    if (STARTS_WITH(code, JMP_VIA_GOT))
        return STARTS_WITH(code - 6, PUSH_FROM_GOT) ? 2 : 0;
    if (STARTS_WITH(code, PUSH_FROM_GOT) ||
        (STARTS_WITH(code, JMP_DIRECT) && STARTS_WITH(code - 5, PUSH_NUMBER)))
        return 1;
    if (STARTS_WITH(code, ENDBR64) || STARTS_WITH(code, MOV_TO_R11) ||
        STARTS_WITH(code, PUSH_NUMBER) || STARTS_WITH(code, PUSH_R11))
        return 0;
    return -1;
}

/* glibc leaves "syscall; test; jl error; jz child; ret" in clone and clone3 without CFI, since
 * parent and child both run it. */
static bool is_end_of_clone(const uint8_t *code)
{
    for (const uint8_t *start = code - 13; start <= code; start++) {
        if (!STARTS_WITH(start, "\x0f\x05\x48\x85\xc0"))
            continue;
        const uint8_t *jump_to_child = start + (start[5] == 0x7c ? 7 : 11);
        return STARTS_WITH(jump_to_child, "\x74\x01\xc3") && code <= jump_to_child + 2;
    }
    return false;
}

struct sprof_rule sprof_arch_stub_rule(enum sprof_stub_place place, const uint8_t *code,
                                       uint64_t elf_addr)
{
    (void)elf_addr;
    bool is_clone = place == SPROF_IN_LIBC && is_end_of_clone(code);
    int pushed = place == SPROF_IN_PLT ? words_pushed_in_plt(code) : -1;
    if (!is_clone && pushed < 0)
        return (struct sprof_rule){.kind = SPROF_RULE_NO_CFI};
    return (struct sprof_rule){.kind = is_clone ? SPROF_RULE_CLONE : SPROF_RULE_OFFSETS,
                               .cfa_register = SPROF_REG_SP,
                               .cfa_offset = SPROF_WORD * (is_clone ? 1 : 1 + pushed),
                               .return_offset = -SPROF_WORD};
}

/* There is no link register. */
bool sprof_arch_is_frameless(const uint8_t *code, size_t size)
{
    (void)code, (void)size;
    return false;
}
