#include <Zydis/Zydis.h>
#include <elf.h>

#include "field/arch.h"
#include "support/vec.h"

enum {
    RAX = 0,
    RDI = 5,
    RBP = 6,
    RSP = 7,
    WORD = 8
};

const struct sprof_abi sprof_host_abi = {
    .stack_pointer = RSP,
    .frame_pointer = RBP,
    .first_argument = RDI,
    .result = RAX,
    .result_address = RDI,
    .lost_in_calls = 0x0f37,
    .entry_depth = WORD,
    .has_tls_below = true,
    .relocations = {R_X86_64_RELATIVE, R_X86_64_GLOB_DAT, R_X86_64_TPOFF64, R_X86_64_DTPMOD64,
                    R_X86_64_TLSDESC},
};

static uint8_t number_of(ZydisRegister name)
{
    static const uint8_t numbers[] = {0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15};
    if (name == ZYDIS_REGISTER_NONE)
        return SPROF_NO_OPERAND;
    ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
    return whole >= ZYDIS_REGISTER_RAX && whole <= ZYDIS_REGISTER_R15
               ? numbers[whole - ZYDIS_REGISTER_RAX]
               : SPROF_OTHER_OPERAND;
}

/* Only a general register of 32 bits or more is followed. */
static uint8_t register_in(const ZydisDecodedOperand *operand)
{
    return operand->type == ZYDIS_OPERAND_TYPE_REGISTER && operand->size >= 32
               ? number_of(operand->reg.value)
               : SPROF_OTHER_OPERAND;
}

static struct sprof_sum address_in(const ZydisDecodedOperand *operand, uint64_t next)
{
    uint64_t displacement = (uint64_t)operand->mem.disp.value;
    if (operand->mem.base == ZYDIS_REGISTER_RIP)
        return sprof_sum_of(SPROF_IMAGE_OPERAND, next + displacement);
    return (struct sprof_sum){displacement, operand->mem.scale, number_of(operand->mem.base),
                              number_of(operand->mem.index)};
}

static void note_operands(struct sprof_data_effect *effect,
                          const ZydisDecodedInstruction *instruction,
                          const ZydisDecodedOperand *operands, uint64_t next)
{
    bool is_string = instruction->meta.category == ZYDIS_CATEGORY_STRINGOP;
    for (size_t i = 0; i < instruction->operand_count; i++) {
        const ZydisDecodedOperand *operand = &operands[i];
        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
            operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
            effect->written |= sprof_register_bit(number_of(operand->reg.value));
        if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY ||
            operand->mem.type == ZYDIS_MEMOP_TYPE_AGEN ||
            (operand->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN && !is_string))
            continue;
        effect->sum = address_in(operand, next);
        effect->size = (uint16_t)SPROF_MAX(operand->size / 8, 1);
        effect->is_thread_relative = operand->mem.segment == ZYDIS_REGISTER_FS;
        effect->is_unbounded = is_string || operand->mem.segment == ZYDIS_REGISTER_GS;
        if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
            effect->operation = SPROF_OPERATION_STORE;
    }
    if (instruction->meta.category == ZYDIS_CATEGORY_PREFETCH)
        effect->size = 1;
}

static void note_push_or_pop(struct sprof_data_effect *effect, const ZydisDecodedOperand *operand,
                             bool is_push)
{
    effect->stepped = RSP;
    effect->step = is_push ? -WORD : WORD;
    if (effect->size > 0)
        return;
    effect->operation = is_push ? SPROF_OPERATION_STORE : SPROF_OPERATION_LOAD;
    effect->sum = sprof_sum_of(RSP, is_push ? (uint64_t)-WORD : 0);
    effect->size = WORD;
    effect->data[0] = register_in(operand);
}

static void note_transfer(struct sprof_data_effect *effect, ZydisMnemonic mnemonic,
                          const ZydisDecodedOperand *operands)
{
    bool is_store = operands[0].type == ZYDIS_OPERAND_TYPE_MEMORY;
    if (effect->size != WORD ||
        (mnemonic != ZYDIS_MNEMONIC_MOV && (mnemonic != ZYDIS_MNEMONIC_ADD || is_store)))
        return;
    effect->data[0] = register_in(&operands[is_store]);
    if (!is_store)
        effect->operation =
            mnemonic == ZYDIS_MNEMONIC_MOV ? SPROF_OPERATION_LOAD : SPROF_OPERATION_ADD_LOADED;
}

/* `target` plus or minus the operand. */
static struct sprof_sum added(uint8_t target, const ZydisDecodedOperand *operand, int sign)
{
    if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
        return sprof_sum_of(target, operand->imm.value.u * (uint64_t)sign);
    return (struct sprof_sum){0, sign, target, register_in(operand)};
}

static struct sprof_sum scaled(uint8_t index, int64_t scale)
{
    return (struct sprof_sum){0, scale, SPROF_NO_OPERAND, index};
}

static enum sprof_data_operation arithmetic(const ZydisDecodedInstruction *instruction,
                                            const ZydisDecodedOperand *operands, uint64_t next,
                                            struct sprof_sum *sum)
{
    uint8_t target = register_in(&operands[0]);
    const ZydisDecodedOperand *source = &operands[1];
    bool is_immediate = source->type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
    switch (instruction->mnemonic) {
    case ZYDIS_MNEMONIC_MOV:
    case ZYDIS_MNEMONIC_MOVSXD:
    case ZYDIS_MNEMONIC_CDQE:
        *sum = added(SPROF_NO_OPERAND, source, 1);
        return SPROF_OPERATION_SUM;
    case ZYDIS_MNEMONIC_LEA:
        *sum = address_in(source, next);
        return SPROF_OPERATION_SUM;
    case ZYDIS_MNEMONIC_ADD:
    case ZYDIS_MNEMONIC_SUB:
        *sum = added(target, source, instruction->mnemonic == ZYDIS_MNEMONIC_ADD ? 1 : -1);
        return SPROF_OPERATION_SUM;
    case ZYDIS_MNEMONIC_INC:
    case ZYDIS_MNEMONIC_DEC:
        *sum = sprof_sum_of(target, instruction->mnemonic == ZYDIS_MNEMONIC_INC ? 1 : UINT64_MAX);
        return SPROF_OPERATION_SUM;
    case ZYDIS_MNEMONIC_NEG:
        *sum = scaled(target, -1);
        return SPROF_OPERATION_SUM;
    case ZYDIS_MNEMONIC_XOR:
        return register_in(source) == target ? SPROF_OPERATION_SUM : SPROF_OPERATION_NONE;
    case ZYDIS_MNEMONIC_SHL:
        *sum = scaled(target, INT64_C(1) << (source->imm.value.u & 31));
        return is_immediate && source->imm.value.u < 32 ? SPROF_OPERATION_SUM
                                                        : SPROF_OPERATION_NONE;
    case ZYDIS_MNEMONIC_IMUL:
        if (instruction->operand_count_visible != 3)
            return SPROF_OPERATION_NONE;
        *sum = scaled(register_in(source), operands[2].imm.value.s);
        return SPROF_OPERATION_SUM;
    case ZYDIS_MNEMONIC_AND:
        *sum = sprof_sum_of(target, 0);
        sum->scale = (int64_t)(source->imm.value.u & -source->imm.value.u);
        return is_immediate ? SPROF_OPERATION_ALIGN : SPROF_OPERATION_NONE;
    default:
        *sum = added(target, source, 1);
        return instruction->meta.category == ZYDIS_CATEGORY_CMOV ? SPROF_OPERATION_SELECT
                                                                 : SPROF_OPERATION_NONE;
    }
}

static bool is_plain(const ZydisDecodedInstruction *instruction)
{
    switch (instruction->meta.category) {
    case ZYDIS_CATEGORY_DATAXFER:
    case ZYDIS_CATEGORY_BINARY:
    case ZYDIS_CATEGORY_LOGICAL:
    case ZYDIS_CATEGORY_SHIFT:
    case ZYDIS_CATEGORY_PUSH:
    case ZYDIS_CATEGORY_POP:
        return true;
    default:
        return instruction->mnemonic == ZYDIS_MNEMONIC_LEA;
    }
}

struct sprof_data_effect sprof_effect_of(struct sprof_cursor code, uint64_t address)
{
    struct sprof_data_effect effect = sprof_no_effect();
    ZydisDecoder decoder;
    ZydisDecodedInstruction instruction;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    if (!ZYAN_SUCCESS(
            ZydisDecoderDecodeFull(&decoder, code.at, code.left, &instruction, operands)) ||
        instruction.mnemonic == ZYDIS_MNEMONIC_NOP)
        return effect;
    ZydisMnemonic mnemonic = instruction.mnemonic;
    note_operands(&effect, &instruction, operands, address + instruction.length);
    effect.plain_length = is_plain(&instruction) ? instruction.length : 0;
    if (mnemonic == ZYDIS_MNEMONIC_CALL) {
        effect.written = 0;
    } else if (mnemonic == ZYDIS_MNEMONIC_SYSCALL) {
        effect.written |= sprof_register_bit(RAX);
    } else if (mnemonic == ZYDIS_MNEMONIC_PUSH || mnemonic == ZYDIS_MNEMONIC_POP) {
        note_push_or_pop(&effect, &operands[0], mnemonic == ZYDIS_MNEMONIC_PUSH);
    } else if (mnemonic == ZYDIS_MNEMONIC_LEAVE) {
        effect.operation = SPROF_OPERATION_SUM;
        effect.data[0] = RSP;
        effect.sum = sprof_sum_of(RBP, WORD);
    } else if (effect.size > 0) {
        note_transfer(&effect, mnemonic, operands);
    } else if (instruction.operand_count >= 2 &&
               register_in(&operands[0]) < SPROF_GENERAL_REGISTERS) {
        effect.operation =
            arithmetic(&instruction, operands, address + instruction.length, &effect.sum);
        effect.data[0] = register_in(&operands[0]);
        effect.is_narrow = operands[0].size < 64;
    }
    return effect;
}
