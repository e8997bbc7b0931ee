/* Capstone 4 knows no atomics, pointer authentication or SVE, so it gives only the text, and the
 * rest comes from the encoding. */
#include <capstone/capstone.h>
#include <elf.h>
#include <inttypes.h>
#include <stdio.h>

#include "code/arch.h"
#include "support/vec.h"

enum {
    WORD_SIZE = 4,
    NOP = (int)0xd503201f
};

const unsigned sprof_host_machine = EM_AARCH64;
const char sprof_host_arch[] = "aarch64";

struct sprof_disassembler {
    csh handle;
    cs_insn *decoded;
};

/* The first that matches holds. A target is `target_bits` wide from bit `target_shift`. */
static const struct encoding {
    uint32_t mask;
    uint32_t value;
    enum sprof_flow flow;
    bool loads;
    uint8_t target_shift;
    uint8_t target_bits;
} encodings[] = {
    {0xfc000000, 0x14000000, SPROF_FLOW_JUMP, false, 0, 26},        /* b */
    {0xfc000000, 0x94000000, SPROF_FLOW_CALL, false, 0, 26},        /* bl */
    {0xff000000, 0x54000000, SPROF_FLOW_CONDITIONAL, false, 5, 19}, /* b.cond */
    {0x7e000000, 0x34000000, SPROF_FLOW_CONDITIONAL, false, 5, 19}, /* cbz, cbnz */
    {0x7e000000, 0x36000000, SPROF_FLOW_CONDITIONAL, false, 5, 14}, /* tbz, tbnz */
    {0xfee00000, 0xd6000000, SPROF_FLOW_JUMP, false, 0, 0},         /* br, braa */
    {0xfee00000, 0xd6200000, SPROF_FLOW_CALL, false, 0, 0},         /* blr, blraa */
    {0xfe000000, 0xd6000000, SPROF_FLOW_RETURN, false, 0, 0},       /* ret, retaa, eret */
    {0xffe00000, 0xd4000000, SPROF_FLOW_SYSCALL, false, 0, 0},      /* svc */
    {0xff000000, 0xd4000000, SPROF_FLOW_TRAP, false, 0, 0},         /* brk, hlt */
    {0xffff0000, 0x00000000, SPROF_FLOW_TRAP, false, 0, 0},         /* udf */
    {0x0a400000, 0x08400000, SPROF_FLOW_NEXT, true, 0, 0},          /* most loads */
    {0x3b000000, 0x18000000, SPROF_FLOW_NEXT, true, 0, 0},          /* of a literal */
    {0x3e800000, 0x38800000, SPROF_FLOW_NEXT, true, 0, 0},          /* signed, and prfm */
    {0x3f200c00, 0x38200000, SPROF_FLOW_NEXT, true, 0, 0},          /* ldadd, swp */
    {0x3fa00000, 0x08a00000, SPROF_FLOW_NEXT, true, 0, 0},          /* cas */
    {0xde000000, 0x84000000, SPROF_FLOW_NEXT, true, 0, 0},          /* SVE */
    {0xfe000000, 0xc4000000, SPROF_FLOW_NEXT, true, 0, 0},          /* SVE, 64-bit gather */
    {0, 0, SPROF_FLOW_NEXT, false, 0, 0},
};

struct sprof_disassembler *sprof_disassembler_new(void)
{
    struct sprof_disassembler *disassembler = calloc(1, sizeof(*disassembler));
    if (disassembler && cs_open(CS_ARCH_ARM64, CS_MODE_ARM, &disassembler->handle) == CS_ERR_OK &&
        (disassembler->decoded = cs_malloc(disassembler->handle)))
        return disassembler;
    sprof_disassembler_free(disassembler);
    return NULL;
}

void sprof_disassembler_free(struct sprof_disassembler *disassembler)
{
    if (!disassembler)
        return;
    if (disassembler->decoded)
        cs_free(disassembler->decoded, 1);
    cs_close(&disassembler->handle);
    free(disassembler);
}

static uint64_t displacement(uint32_t word, const struct encoding *encoding)
{
    uint64_t sign = UINT64_C(1) << (encoding->target_bits - 1);
    uint64_t field = word >> encoding->target_shift & (2 * sign - 1);
    return ((field ^ sign) - sign) * WORD_SIZE;
}

struct sprof_instruction sprof_disassemble(struct sprof_disassembler *disassembler,
                                           struct sprof_cursor code, uint64_t offset)
{
    (void)disassembler;
    uint8_t size = (uint8_t)SPROF_MIN(code.left, WORD_SIZE);
    uint32_t word = sprof_cursor_u32(&code); /* 0, a trap, when it is cut short */
    const struct encoding *encoding = encodings;
    while ((word & encoding->mask) != encoding->value)
        encoding++;
    bool has_target = encoding->target_bits > 0;
    return (struct sprof_instruction){.offset = offset,
                                      .target =
                                          has_target ? offset + displacement(word, encoding) : 0,
                                      .flow = encoding->flow,
                                      .size = size,
                                      .has_target = has_target,
                                      .loads = encoding->loads,
                                      .is_padding = word == (uint32_t)NOP};
}

struct sprof_instruction_text sprof_disassemble_text(struct sprof_disassembler *disassembler,
                                                     struct sprof_cursor code, uint64_t address)
{
    struct sprof_instruction_text text;
    cs_insn *decoded = disassembler->decoded;
    if (cs_disasm_iter(disassembler->handle, &code.at, &code.left, &address, decoded))
        snprintf(text.text, sizeof(text.text), "%s%s%s", decoded->mnemonic,
                 decoded->op_str[0] ? " " : "", decoded->op_str);
    else
        snprintf(text.text, sizeof(text.text), ".inst 0x%08" PRIx32, sprof_cursor_u32(&code));
    return text;
}
