#include "unwind/pascal.h"

#include <dwarf.h>
#include <stdlib.h>

#include "support/cursor.h"

enum {
    FIELD = sizeof(uint32_t),
    /* A wide pointer to the CIE, the function's start and its size. */
    WIDE_FDE_SIZE = 3 * SPROF_WORD,

    PUSH = 0x50,
    POP = 0x58,
    REX_B = 0x41,
    RET = 0xc3,
    LEA_RSP_SHORT = 0x24648d48,
    LEA_RSP_LONG = 0x24a48d48,
    LONGEST_PROLOGUE = 20
};

static uint32_t field_at(const uint8_t *bytes)
{
    struct sprof_cursor field = sprof_cursor_over(bytes, FIELD);
    return sprof_cursor_u32(&field);
}

/* An FDE's pointer to its CIE takes 8 bytes where it should take 4. Read as the standard says, its
 * function would then start at a multiple of 4 GiB. Zeros also lie between one unit's entries and
 * the next's, and those become no-ops at the end of the entry before. */
void sprof_repair_pascal_entries(uint8_t *section, size_t size)
{
    for (size_t at = 0; size - at >= (size_t)2 * FIELD;) {
        uint32_t length = field_at(section + at);
        uint8_t *body = section + at + FIELD;
        if (length < FIELD || length > size - at - FIELD)
            return;
        uint8_t *excess = body + FIELD;
        if (field_at(body) != DW_CIE_ID_32 && length >= WIDE_FDE_SIZE && field_at(excess) == 0 &&
            field_at(excess + FIELD) != 0) {
            memmove(excess, excess + FIELD, length - 2 * FIELD);
            memset(body + length - FIELD, DW_CFA_nop, FIELD);
        }
        while (size - at - FIELD - length >= FIELD && field_at(body + length) == 0)
            length += FIELD;
        memcpy(section + at, &length, FIELD);
        at += FIELD + length;
    }
}

/* Counts the pushes or pops of rbx, rbp and r12 to r15 that `code` opens with, and skips them.
 * Sets `*fp_place` to rbp's place among them, from 1. */
static int skip_run(struct sprof_cursor *code, uint8_t opcode, int *fp_place)
{
    for (int count = 0;; count++) {
        struct sprof_cursor next = *code;
        uint8_t byte = sprof_cursor_u8(&next);
        bool is_high = byte == REX_B;
        int number = (is_high ? sprof_cursor_u8(&next) : byte) - opcode;
        if (is_high ? number < 4 || number > 7 : number != 3 && number != 5)
            return count;
        if (!is_high && number == 5)
            *fp_place = count + 1;
        *code = next;
    }
}

static struct sprof_cursor code_at(Elf *elf, uint64_t file_offset, size_t size)
{
    const Elf_Data *data = elf_getdata_rawchunk(elf, (int64_t)file_offset, size, ELF_T_BYTE);
    return sprof_cursor_over(data ? data->d_buf : NULL, data ? size : 0);
}

/* `fp_depth` counts words below the return address; 0 when rbp is not on the stack. */
static struct sprof_rule rule_under(int words, int fp_depth)
{
    return (struct sprof_rule){.kind = SPROF_RULE_OFFSETS,
                               .cfa_register = SPROF_REG_SP,
                               .cfa_offset = SPROF_WORD * (1 + words),
                               .return_offset = -SPROF_WORD,
                               .saved_count = fp_depth > 0,
                               .saved[0] = {(int16_t)(-1 - fp_depth), SPROF_REG_FP}};
}

static bool find_row(Dwarf_CFI *cfi, uint64_t elf_addr, uint64_t *start)
{
    Dwarf_Frame *frame;
    if (dwarf_cfi_addrframe(cfi, elf_addr, &frame) != 0)
        return false;
    dwarf_frame_info(frame, start, NULL, NULL);
    free(frame);
    return true;
}

/* How far the address is into its function. That has one row for the prologue, if any, and one for
 * the rest; a prologue may be only pushes, which leave the CFA as it was. */
static uint64_t distance_from_start(Elf *elf, Dwarf_CFI *cfi, uint64_t elf_addr,
                                    uint64_t file_offset, bool has_locals)
{
    uint64_t row = elf_addr;
    uint64_t previous;
    if (!find_row(cfi, elf_addr, &row) || !find_row(cfi, row - 1, &previous) ||
        row - previous > LONGEST_PROLOGUE)
        return elf_addr - row;
    struct sprof_cursor code = code_at(elf, file_offset - (elf_addr - previous), row - previous);
    bool is_pushes = skip_run(&code, PUSH, &(int){0}) > 0 && code.left == 0;
    return elf_addr - (has_locals || is_pushes ? previous : row);
}

/* The operand of "lea -N(%rsp), %rsp", or 0. */
static int32_t size_of_locals(struct sprof_cursor code)
{
    uint32_t instruction = sprof_cursor_u32(&code);
    if (instruction == LEA_RSP_SHORT)
        return -(int8_t)sprof_cursor_u8(&code);
    return instruction == LEA_RSP_LONG ? (int32_t)-sprof_cursor_u32(&code) : 0;
}

/* Without a frame pointer, the CFI counts a function's locals but not the registers that it
 * pushes. No function has rows for its epilogue. */
void sprof_repair_pascal_rule(Elf *elf, Dwarf_CFI *cfi, uint64_t elf_addr, uint64_t file_offset,
                              struct sprof_rule *rule)
{
    if (SPROF_ELF_MACHINE != EM_X86_64 || rule->kind != SPROF_RULE_OFFSETS)
        return;
    int fp_place = 0;
    struct sprof_cursor code = code_at(elf, file_offset, LONGEST_PROLOGUE);
    int pops = skip_run(&code, POP, &fp_place);
    if (sprof_cursor_u8(&code) == RET) {
        *rule = rule_under(pops, fp_place ? pops + 1 - fp_place : 0);
        return;
    }
    if (rule->cfa_register != SPROF_REG_SP)
        return;
    fp_place = 0;
    uint64_t done =
        distance_from_start(elf, cfi, elf_addr, file_offset, rule->cfa_offset > SPROF_WORD);
    code = code_at(elf, file_offset - done, done < LONGEST_PROLOGUE ? done : LONGEST_PROLOGUE);
    int pushes = skip_run(&code, PUSH, &fp_place);
    int32_t locals = size_of_locals(code);
    if (rule->cfa_offset - SPROF_WORD == locals)
        *rule = rule_under(pushes + locals / SPROF_WORD, fp_place);
}
