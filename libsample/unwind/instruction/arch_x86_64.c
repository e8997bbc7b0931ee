#include <Zydis/Zydis.h>

#include "unwind/instruction/instruction.h"

/* The DWARF number of a whole general register. */
static uint8_t number_of(ZydisRegister name)
{
    static const uint8_t numbers[] = {0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15};
    if (name < ZYDIS_REGISTER_RAX || name > ZYDIS_REGISTER_R15)
        return SPROF_NO_REGISTER;
    return numbers[name - ZYDIS_REGISTER_RAX];
}

static uint8_t register_in(const ZydisDecodedOperand *operand)
{
    return operand->type == ZYDIS_OPERAND_TYPE_REGISTER ? number_of(operand->reg.value)
                                                        : SPROF_NO_REGISTER;
}

/* For an operand of the form N(%reg). */
static uint8_t base_of(const ZydisDecodedOperand *operand)
{
    bool is_plain =
        operand->type == ZYDIS_OPERAND_TYPE_MEMORY && operand->mem.index == ZYDIS_REGISTER_NONE &&
        operand->mem.segment != ZYDIS_REGISTER_FS && operand->mem.segment != ZYDIS_REGISTER_GS;
    return is_plain ? number_of(operand->mem.base) : SPROF_NO_REGISTER;
}

static uint32_t registers_written(const ZydisDecodedInstruction *decoded,
                                  const ZydisDecodedOperand *operands)
{
    /* The kernel's result is no operand. */
    uint32_t written = decoded->mnemonic == ZYDIS_MNEMONIC_SYSCALL;
    for (size_t i = 0; i < decoded->operand_count; i++) {
        if (operands[i].type != ZYDIS_OPERAND_TYPE_REGISTER ||
            !(operands[i].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
            continue;
        uint8_t number = number_of(
            ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, operands[i].reg.value));
        if (number != SPROF_NO_REGISTER)
            written |= 1U << number;
    }
    return written;
}

static enum sprof_transfer flow_of(const ZydisDecodedInstruction *decoded)
{
    switch (decoded->mnemonic) {
    case ZYDIS_MNEMONIC_NOP:
        return SPROF_TRANSFER_PADDING;
    case ZYDIS_MNEMONIC_CALL:
        return SPROF_TRANSFER_CALL;
    case ZYDIS_MNEMONIC_JMP:
        return SPROF_TRANSFER_JUMP;
    case ZYDIS_MNEMONIC_INT3:
    case ZYDIS_MNEMONIC_HLT:
    case ZYDIS_MNEMONIC_UD1:
    case ZYDIS_MNEMONIC_UD2:
        return SPROF_TRANSFER_TRAP;
    default:
        break;
    }
    if (decoded->meta.category == ZYDIS_CATEGORY_RET)
        return decoded->opcode == 0xc3 ? SPROF_TRANSFER_RETURN : SPROF_TRANSFER_TRAP;
    return decoded->raw.imm[0].is_relative ? SPROF_TRANSFER_BRANCH : SPROF_TRANSFER_NEXT;
}

static void set_operation(struct sprof_effect *instruction, enum sprof_operation operation,
                          uint8_t to, uint8_t from, int64_t number)
{
    if (number != (int32_t)number)
        return;
    instruction->operation = (uint8_t)operation;
    instruction->to = to;
    instruction->from = from;
    instruction->number = (int32_t)number;
}

static void describe_move(const ZydisDecodedOperand *to, const ZydisDecodedOperand *from,
                          struct sprof_effect *instruction)
{
    if (base_of(to) != SPROF_NO_REGISTER)
        set_operation(instruction, SPROF_OP_STORE, base_of(to), register_in(from),
                      to->mem.disp.value);
    else if (base_of(from) != SPROF_NO_REGISTER)
        set_operation(instruction, SPROF_OP_LOAD, register_in(to), base_of(from),
                      from->mem.disp.value);
    else
        set_operation(instruction, SPROF_OP_ADD, register_in(to), register_in(from), 0);
}

static void describe_operation(ZydisMnemonic mnemonic, const ZydisDecodedOperand *operands,
                               struct sprof_effect *instruction)
{
    uint8_t first = register_in(&operands[0]);
    bool has_number = operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
    if (mnemonic == ZYDIS_MNEMONIC_PUSH || mnemonic == ZYDIS_MNEMONIC_PUSHFQ)
        set_operation(instruction, SPROF_OP_PUSH, SPROF_NO_REGISTER,
                      mnemonic == ZYDIS_MNEMONIC_PUSH ? first : SPROF_NO_REGISTER, 0);
    else if (mnemonic == ZYDIS_MNEMONIC_POP || mnemonic == ZYDIS_MNEMONIC_POPFQ)
        set_operation(instruction, SPROF_OP_POP,
                      mnemonic == ZYDIS_MNEMONIC_POP ? first : SPROF_NO_REGISTER, SPROF_NO_REGISTER,
                      0);
    else if (mnemonic == ZYDIS_MNEMONIC_LEAVE)
        set_operation(instruction, SPROF_OP_LEAVE, SPROF_REG_FP, SPROF_NO_REGISTER, 0);
    else if (mnemonic == ZYDIS_MNEMONIC_MOV)
        describe_move(&operands[0], &operands[1], instruction);
    else if (mnemonic == ZYDIS_MNEMONIC_LEA)
        set_operation(instruction, SPROF_OP_ADD, first, base_of(&operands[1]),
                      operands[1].mem.disp.value);
    else if (mnemonic == ZYDIS_MNEMONIC_ADD && has_number)
        set_operation(instruction, SPROF_OP_ADD, first, first, operands[1].imm.value.s);
    else if (mnemonic == ZYDIS_MNEMONIC_SUB && has_number)
        set_operation(instruction, SPROF_OP_ADD, first, first, -operands[1].imm.value.s);
    else if (mnemonic == ZYDIS_MNEMONIC_AND && has_number)
        set_operation(instruction, SPROF_OP_MASK, first, first, operands[1].imm.value.s);
}

bool sprof_decode_instruction(const uint8_t *bytes, size_t size, uint64_t addr,
                              struct sprof_effect *instruction)
{
    ZydisDecoder decoder;
    ZydisDecodedInstruction decoded;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    if (!ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, bytes, size, &decoded, operands)))
        return false;
    *instruction = (struct sprof_effect){.written = registers_written(&decoded, operands),
                                         .length = decoded.length,
                                         .flow = (uint8_t)flow_of(&decoded),
                                         .to = SPROF_NO_REGISTER,
                                         .from = SPROF_NO_REGISTER};
    if (decoded.raw.imm[0].is_relative)
        instruction->target = sprof_displace(addr + decoded.length, decoded.raw.imm[0].value.s);
    if (instruction->flow == SPROF_TRANSFER_CALL && instruction->target == addr + decoded.length) {
        /* It only learns its own address. */
        instruction->flow = SPROF_TRANSFER_NEXT;
        instruction->operation = SPROF_OP_PUSH;
    } else if (decoded.operand_width == 64) {
        describe_operation(decoded.mnemonic, operands, instruction);
    }
    return true;
}
