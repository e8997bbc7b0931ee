#include "unwind/python.h"

#include <gelf.h>

#include "support/elf_file.h"
#include "unwind/walk.h"

#define LOOP_EXPORT "_PyEval_EvalFrameDefault"

struct sprof_elf_range sprof_find_python_loop(Elf *elf)
{
    Elf_Scn *section = sprof_elf_section(elf, ".dynsym");
    const Elf64_Shdr *header = elf64_getshdr(section);
    Elf_Data *symbols = header ? elf_getdata(section, NULL) : NULL;
    GElf_Sym symbol;
    for (int i = 0; symbols && gelf_getsym(symbols, i, &symbol); i++) {
        const char *name = elf_strptr(elf, header->sh_link, symbol.st_name);
        if (name && symbol.st_shndx != SHN_UNDEF && strcmp(name, LOOP_EXPORT) == 0)
            return (struct sprof_elf_range){symbol.st_value, symbol.st_value + symbol.st_size};
    }
    return (struct sprof_elf_range){0};
}

static bool is_in_loop(const struct sprof_walk *walk, struct sprof_user_frame frame,
                       struct sprof_table_addr code)
{
    struct sprof_elf_range loop = sprof_unwind_table_python_loop(code.table);
    if (loop.start == loop.end)
        return false;
    if (code.elf_addr >= loop.start && code.elf_addr < loop.end)
        return true;
    /* Its cold part is not exported, but has the same large frame, and equal rules are interned. */
    struct sprof_user_frame middle = {
        sprof_lookup_addr(frame) - code.elf_addr + loop.start + (loop.end - loop.start) / 2, false};
    const struct sprof_rule *rule = sprof_rule_of(walk->unwinder, walk->process, frame);
    return rule->kind == SPROF_RULE_OFFSETS && rule->cfa_register == SPROF_REG_SP &&
           rule->saved_count == SPROF_CALLEE_SAVED_COUNT &&
           rule == sprof_rule_of(walk->unwinder, walk->process, middle);
}

bool sprof_step_over_python_trampoline(struct sprof_walk *walk)
{
    if (SPROF_HAS_LINK_REGISTER || walk->rule->kind != SPROF_RULE_JIT || !walk->frame.is_return ||
        walk->frames->count < 2)
        return false;
    struct sprof_user_frame callee = walk->frames->items[walk->frames->count - 2];
    struct sprof_table_addr code = sprof_table_addr_of(walk->process, sprof_lookup_addr(callee));
    uint64_t *value = walk->registers.value;
    uint64_t sp = value[SPROF_REG_SP];
    uint64_t slot;
    uint64_t return_addr;
    if (!code.table || !is_in_loop(walk, callee, code) ||
        !sprof_span_word(&walk->stack, sp, &slot) ||
        !sprof_span_word(&walk->stack, sp + SPROF_WORD, &return_addr) ||
        sprof_table_addr_of(walk->process, return_addr - 1).table != code.table)
        return false;
    if (value[SPROF_REG_FP] == sp) {
        value[SPROF_REG_FP] = slot;
        walk->jit_keeps_frame_pointers = true;
    }
    value[SPROF_REG_SP] = sp + (uint64_t)2 * SPROF_WORD;
    value[SPROF_REG_PC] = return_addr;
    return true;
}
