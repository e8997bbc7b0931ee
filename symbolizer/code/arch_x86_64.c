#include <Zydis/Zydis.h>
#include <elf.h>
#include <stdlib.h>

#include "code/arch.h"

const unsigned sprof_host_machine = EM_X86_64;
const char sprof_host_arch[] = "x86_64";

struct sprof_disassembler {
    ZydisDecoder decoder;
    ZydisFormatter formatter;
};

struct decoded {
    ZydisDecodedInstruction instruction;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

struct sprof_disassembler *sprof_disassembler_new(void)
{
    static const ZydisFormatterProperty unpadded[] = {ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE,
                                                      ZYDIS_FORMATTER_PROP_DISP_PADDING,
                                                      ZYDIS_FORMATTER_PROP_IMM_PADDING};
    struct sprof_disassembler *disassembler = malloc(sizeof(*disassembler));
    if (!disassembler)
        return NULL;
    ZydisFormatter *formatter = &disassembler->formatter;
    ZydisDecoderInit(&disassembler->decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    ZydisFormatterInit(formatter, ZYDIS_FORMATTER_STYLE_INTEL);
    ZydisFormatterSetProperty(formatter, ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE);
    for (size_t i = 0; i < ZYAN_ARRAY_LENGTH(unpadded); i++)
        ZydisFormatterSetProperty(formatter, unpadded[i], ZYDIS_PADDING_DISABLED);
    return disassembler;
}

void sprof_disassembler_free(struct sprof_disassembler *disassembler)
{
    free(disassembler);
}

static bool decode(const struct sprof_disassembler *disassembler, struct sprof_cursor code,
                   struct decoded *decoded)
{
    return ZYAN_SUCCESS(ZydisDecoderDecodeFull(&disassembler->decoder, code.at, code.left,
                                               &decoded->instruction, decoded->operands));
}

static enum sprof_flow flow_of(const ZydisDecodedInstruction *instruction)
{
    switch (instruction->mnemonic) {
    case ZYDIS_MNEMONIC_UD0:
    case ZYDIS_MNEMONIC_UD1:
    case ZYDIS_MNEMONIC_UD2:
    case ZYDIS_MNEMONIC_HLT:
    case ZYDIS_MNEMONIC_INT3:
        return SPROF_FLOW_TRAP;
    case ZYDIS_MNEMONIC_XEND: /* Zydis files these two under branches */
    case ZYDIS_MNEMONIC_XABORT:
        return SPROF_FLOW_NEXT;
    default:
        break;
    }
    switch (instruction->meta.category) {
    case ZYDIS_CATEGORY_COND_BR:
        return SPROF_FLOW_CONDITIONAL;
    case ZYDIS_CATEGORY_UNCOND_BR:
        return SPROF_FLOW_JUMP;
    case ZYDIS_CATEGORY_CALL:
        return SPROF_FLOW_CALL;
    case ZYDIS_CATEGORY_RET:
    case ZYDIS_CATEGORY_SYSRET:
        return SPROF_FLOW_RETURN;
    case ZYDIS_CATEGORY_SYSCALL:
    case ZYDIS_CATEGORY_INTERRUPT:
        return SPROF_FLOW_SYSCALL;
    default:
        return SPROF_FLOW_NEXT;
    }
}

static bool reads_memory(const struct decoded *decoded)
{
    for (size_t i = 0; i < decoded->instruction.operand_count; i++) {
        const ZydisDecodedOperand *operand = &decoded->operands[i];
        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
            operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ)
            return true;
    }
    return false;
}

struct sprof_instruction sprof_disassemble(struct sprof_disassembler *disassembler,
                                           struct sprof_cursor code, uint64_t offset)
{
    struct decoded decoded;
    if (!decode(disassembler, code, &decoded))
        return (struct sprof_instruction){.offset = offset, .flow = SPROF_FLOW_TRAP, .size = 1};
    const ZydisDecodedInstruction *found = &decoded.instruction;
    struct sprof_instruction instruction = {.offset = offset,
                                            .flow = flow_of(found),
                                            .size = found->length,
                                            .has_target = found->raw.imm[0].is_relative,
                                            .is_padding = found->mnemonic == ZYDIS_MNEMONIC_NOP};
    instruction.loads = !instruction.is_padding && reads_memory(&decoded);
    if (instruction.has_target)
        instruction.target = offset + found->length + found->raw.imm[0].value.u;
    return instruction;
}

struct sprof_instruction_text sprof_disassemble_text(struct sprof_disassembler *disassembler,
                                                     struct sprof_cursor code, uint64_t address)
{
    struct decoded decoded;
    struct sprof_instruction_text text;
    if (decode(disassembler, code, &decoded) &&
        ZYAN_SUCCESS(ZydisFormatterFormatInstruction(&disassembler->formatter, &decoded.instruction,
                                                     decoded.operands,
                                                     decoded.instruction.operand_count_visible,
                                                     text.text, sizeof(text.text), address, NULL)))
        return text;
    return (struct sprof_instruction_text){"(bad)"};
}
