#include "export/with_history.h"

#include "resolve/binary.h"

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
