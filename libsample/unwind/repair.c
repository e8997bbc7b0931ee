#include "unwind/repair.h"

#include "support/elf_file.h"

enum {
    LANDING_PAD_SIZE = 4,
    PUSHED_BY_PLT = 2 * SPROF_WORD
};

/* Its CFI leaves what the PLT pushed out of the frame, and so has the return address above it. */
static bool is_resolver(const struct sprof_rule *rule)
{
    return rule->kind == SPROF_RULE_OFFSETS && rule->return_offset == SPROF_WORD;
}

/* The CFI for the function's first instruction does not mention the return address at all. */
static bool leads_into_resolver(Dwarf_CFI *cfi, const struct sprof_eh_frame *eh_frame,
                                uint64_t elf_addr, uint64_t length)
{
    struct sprof_rule next;
    uint64_t next_addr = elf_addr + length;
    return length == LANDING_PAD_SIZE &&
           sprof_eh_frame_rank(eh_frame, elf_addr) == sprof_eh_frame_rank(eh_frame, next_addr) &&
           sprof_cfi_rule(cfi, next_addr, &next, &length) && is_resolver(&next);
}

void sprof_repair_resolver_rule(Dwarf_CFI *cfi, const struct sprof_eh_frame *eh_frame,
                                uint64_t elf_addr, uint64_t length, struct sprof_rule *rule)
{
    if (!SPROF_HAS_LINK_REGISTER || rule->kind != SPROF_RULE_OFFSETS ||
        rule->cfa_register != SPROF_REG_SP || rule->saved_count > 0 ||
        rule->cfa_offset > INT32_MAX - PUSHED_BY_PLT)
        return;
    if (!is_resolver(rule) &&
        !(rule->cfa_offset == 0 && leads_into_resolver(cfi, eh_frame, elf_addr, length)))
        return;
    rule->cfa_offset += PUSHED_BY_PLT;
    rule->return_offset = rule->cfa_offset > 0 ? -SPROF_WORD : 0;
}

static bool find_function(Elf *elf, uint64_t elf_addr, GElf_Sym *symbol)
{
    Elf_Data *symbols = elf_getdata(sprof_elf_section(elf, ".dynsym"), NULL);
    for (int i = 0; symbols && gelf_getsym(symbols, i, symbol); i++) {
        if (GELF_ST_TYPE(symbol->st_info) == STT_FUNC &&
            elf_addr - symbol->st_value < symbol->st_size)
            return true;
    }
    return false;
}

void sprof_repair_vdso_rule(Elf *vdso, uint64_t elf_addr, struct sprof_rule *rule, uint64_t *length)
{
    GElf_Sym function;
    if (!find_function(vdso, elf_addr, &function))
        return;
    /* The vDSO is linked at 0, so its addresses are offsets. */
    const Elf_Data *code =
        elf_getdata_rawchunk(vdso, (int64_t)function.st_value, function.st_size, ELF_T_BYTE);
    if (!code || !sprof_arch_is_frameless(code->d_buf, code->d_size))
        return;
    *rule = (struct sprof_rule){.kind = SPROF_RULE_OFFSETS, .cfa_register = SPROF_REG_SP};
    *length = function.st_value + function.st_size - elf_addr;
}
