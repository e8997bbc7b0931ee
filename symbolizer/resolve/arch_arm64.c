#include <elf.h>

#include "resolve/arch.h"

/* An instruction is of a kind when it has these bits outside its operand. */
#define ADRP_X16 0x90000010U
#define ADRP_OPERAND 0x60ffffe0U
#define BRANCH 0x14000000U
#define BRANCH_OPERAND 0x03ffffffU
#define BTI_C 0xd503245fU
#define LDR_X17_FROM_X16 0xf9400211U
#define LDR_OPERAND 0x003ffc00U

enum {
    INSTRUCTION_SIZE = 4,
    SLOT_SIZE = 8,
    ADRP_PAGE_SIZE = 4096
};

/* With a landing pad or an authenticated jump. */
const size_t sprof_arch_max_stub_size = 24;

static uint64_t field(uint32_t instruction, unsigned lowest, unsigned width)
{
    return instruction >> lowest & ((1U << width) - 1);
}

static uint64_t signed_field(uint32_t instruction, unsigned lowest, unsigned width)
{
    uint64_t sign = UINT64_C(1) << (width - 1);
    return (field(instruction, lowest, width) ^ sign) - sign;
}

/* The first instruction after any landing pad, to which `address` is moved. */
static uint32_t first_instruction(struct sprof_cursor *code, uint64_t *address)
{
    uint32_t instruction = sprof_cursor_u32(code);
    if (instruction != BTI_C)
        return instruction;
    *address += INSTRUCTION_SIZE;
    return sprof_cursor_u32(code);
}

uint64_t sprof_arch_stub_slot(unsigned machine, struct sprof_cursor code, uint64_t address)
{
    uint32_t adrp = first_instruction(&code, &address);
    uint32_t load = sprof_cursor_u32(&code);
    if (machine != EM_AARCH64 || (adrp & ~ADRP_OPERAND) != ADRP_X16 ||
        (load & ~LDR_OPERAND) != LDR_X17_FROM_X16)
        return 0;
    uint64_t pages = signed_field(adrp, 5, 19) << 2 | field(adrp, 29, 2);
    return (address / ADRP_PAGE_SIZE + pages) * ADRP_PAGE_SIZE + field(load, 10, 12) * SLOT_SIZE;
}

uint64_t sprof_arch_jump_target(unsigned machine, struct sprof_cursor code, uint64_t address)
{
    uint32_t branch = first_instruction(&code, &address);
    if (machine != EM_AARCH64 || (branch & ~BRANCH_OPERAND) != BRANCH)
        return 0;
    return address + signed_field(branch, 0, 26) * INSTRUCTION_SIZE;
}
