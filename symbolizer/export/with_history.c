#include "export/with_history.h"

#include "resolve/binary.h"

bool sprof_export_with_history(const struct sprof_profile *profile, sprof_history_writer *write,
                               FILE *out, struct sprof_error *error)
{
    struct sprof_code code = sprof_code_empty(profile);
    struct sprof_history history;
    bool ok = sprof_history_build(&history, &code, error) && write(&history, out, error) &&
              (!code.failed || sprof_out_of_memory(error));
    sprof_history_clear(&history);
    sprof_code_clear(&code);
    return ok;
}

bool sprof_export_address(const struct sprof_profile *profile, struct sprof_position position,
                          uint64_t *elf_addr)
{
    uint32_t module = (uint32_t)position.module;
    const struct sprof_binary *binary = sprof_resolver_binary(profile->resolver, module);
    return sprof_catalog_module(profile->catalog, module)->kind == SPROF_MODULE_FILE && binary &&
           sprof_binary_address_of(binary, position.offset, elf_addr);
}

void sprof_export_note(const struct sprof_profile *profile, const struct sprof_error *note)
{
    if (profile->input->take_note)
        profile->input->take_note(profile->input->note_context, note->message);
}
