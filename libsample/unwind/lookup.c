#include "unwind/lookup.h"

#include "support/elf_file.h"

struct sprof_unwinder *sprof_unwinder_new(void)
{
    struct sprof_unwinder *unwinder = calloc(1, sizeof(*unwinder));
    if (unwinder && (unwinder->remote = sprof_remote_new()))
        return unwinder;
    free(unwinder);
    return NULL;
}

void sprof_unwinder_free(struct sprof_unwinder *unwinder)
{
    if (unwinder)
        sprof_remote_free(unwinder->remote);
    free(unwinder);
}

struct sprof_code sprof_code_at(const struct sprof_process *process, uint64_t runtime_addr)
{
    struct sprof_code code = {.mapping = sprof_process_mapping(process, runtime_addr)};
    Elf *elf = code.mapping ? sprof_image_elf(code.mapping->image) : NULL;
    if (!elf)
        return code;
    code.file_offset = runtime_addr - code.mapping->start + code.mapping->offset;
    if (sprof_elf_addr_of_offset(elf, code.file_offset, &code.elf_addr))
        code.table = sprof_unwind_table_of(code.mapping->image);
    return code;
}

const struct sprof_rule *sprof_rule_in_image(struct sprof_unwinder *unwinder,
                                             const struct sprof_process *process,
                                             uint64_t runtime_addr)
{
    static const struct sprof_rule unmapped = {.kind = SPROF_RULE_UNMAPPED};
    static const struct sprof_rule jit = {.kind = SPROF_RULE_JIT};
    static const struct sprof_rule no_file = {.kind = SPROF_RULE_NO_FILE};
    static const struct sprof_rule no_cfi = {.kind = SPROF_RULE_NO_CFI};

    struct sprof_code code = sprof_code_at(process, runtime_addr);
    if (!code.mapping)
        return &unmapped;
    if (!code.table)
        return code.mapping->image->module.kind == SPROF_MODULE_JIT ? &jit : &no_file;
    const struct sprof_rule *rule =
        sprof_unwind_table_rule(code.table, unwinder->remote, code.elf_addr, code.file_offset);
    return rule ? rule : &no_cfi;
}

bool sprof_unwind_is_root(struct sprof_unwinder *unwinder, const struct sprof_process *process,
                          struct sprof_user_frame outermost)
{
    if (sprof_rule_of(unwinder, process, outermost)->kind == SPROF_RULE_OUTERMOST)
        return true;
    struct sprof_code code = sprof_code_at(process, sprof_lookup_addr(outermost));
    return code.table && sprof_unwind_table_is_root(code.table, code.elf_addr);
}
