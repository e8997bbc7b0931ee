/* What unwinding needs to know of the processor. Registers go by their DWARF numbers, which are
 * libunwind's too. */
#ifndef SPROF_UNWIND_ARCH_H
#define SPROF_UNWIND_ARCH_H

#include <elf.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if defined(__x86_64__)
#define SPROF_ELF_MACHINE EM_X86_64
#define SPROF_HAS_LINK_REGISTER false
#define SPROF_CODE_ADDRESS_MASK UINT64_MAX
enum {
    SPROF_REG_FIRST_ARGUMENT = 5,
    SPROF_REG_FP = 6,
    SPROF_REG_SP = 7,
    SPROF_REG_RETURN = 16,
    SPROF_REG_PC = 16
};
enum {
    SPROF_CALLEE_SAVED_COUNT = 6
};
#elif defined(__aarch64__)
#define SPROF_ELF_MACHINE EM_AARCH64
#define SPROF_HAS_LINK_REGISTER true
/* Programs are loaded below 2^48; the bits above hold a return address's signature. */
#define SPROF_CODE_ADDRESS_MASK ((UINT64_C(1) << 48) - 1)
enum {
    SPROF_REG_FIRST_ARGUMENT = 0,
    SPROF_REG_FP = 29,
    SPROF_REG_RETURN = 30,
    SPROF_REG_SP = 31,
    SPROF_REG_PC = 32
};
enum {
    SPROF_CALLEE_SAVED_COUNT = 11
};
#endif

enum {
    SPROF_REG_SYSCALL_RESULT = 0,
    SPROF_REG_COUNT = SPROF_REG_PC + 1
};

/* Each register's bit in a sample's register mask. */
extern const uint8_t sprof_arch_sample_bits[SPROF_REG_COUNT];
extern const uint8_t sprof_arch_callee_saved[SPROF_CALLEE_SAVED_COUNT];

/* Kinds of hand-written or linker-made code that often come without CFI. */
enum sprof_stub_place {
    SPROF_IN_PLT,
    SPROF_IN_LIBC /* or the vDSO */
};

enum {
    SPROF_STUB_REACH = 16
};

struct sprof_rule;

/* Recognises such code from the instruction at `code`, which has SPROF_STUB_REACH readable bytes
 * on either side. Any other code gets SPROF_RULE_NO_CFI. */
struct sprof_rule sprof_arch_stub_rule(enum sprof_stub_place place, const uint8_t *code,
                                       uint64_t elf_addr);

/* True when a whole function leaves the stack pointer and the link register as it found them. */
bool sprof_arch_is_frameless(const uint8_t *code, size_t size);

#endif
