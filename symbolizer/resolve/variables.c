#include "resolve/variables.h"

#include "resolve/binary_state.h"

static bool find_packed(const struct sprof_catalog *catalog, uint32_t module, uint64_t elf_addr,
                        struct sprof_variable *variable)
{
    for (uint32_t id = 0; id < sprof_catalog_count(catalog, SPROF_ATTACHMENTS); id++) {
        const struct sprof_attachment *packed = sprof_catalog_attachment(catalog, id);
        if (packed->kind != SPROF_ATTACH_PACKED_VARIABLE || packed->module != module ||
            elf_addr - packed->start >= packed->length)
            continue;
        variable->start = packed->start;
        variable->size = packed->length;
        sprof_name_clear(&variable->name);
        sprof_name_append_text(&variable->name, packed->bytes);
        return true;
    }
    return false;
}

static bool find_symbol(Elf *elf, uint64_t elf_addr, struct sprof_variable *variable)
{
    struct sprof_elf_symbols symbols = sprof_elf_symbols_of(elf);
    GElf_Sym symbol;
    for (const char *name; (name = sprof_elf_next_symbol(&symbols, &symbol)) != NULL;) {
        if (GELF_ST_TYPE(symbol.st_info) != STT_OBJECT || !*name ||
            elf_addr - symbol.st_value >= symbol.st_size)
            continue;
        variable->start = symbol.st_value;
        variable->size = symbol.st_size;
        sprof_name_from_symbol(&variable->name, name);
        return true;
    }
    return false;
}

bool sprof_find_variable(const struct sprof_catalog *catalog, const struct sprof_resolver *resolver,
                         const struct sprof_attributes *attributes, struct sprof_variable *variable)
{
    if (attributes->values[SPROF_ATTRIBUTE_DATA_MODULE] == 0)
        return false;
    uint32_t module = (uint32_t)attributes->values[SPROF_ATTRIBUTE_DATA_MODULE] - 1;
    uint64_t elf_addr = attributes->values[SPROF_ATTRIBUTE_DATA_ADDRESS];
    if (find_packed(catalog, module, elf_addr, variable))
        return true;
    const struct sprof_binary *binary = sprof_resolver_binary(resolver, module);
    return binary && (find_symbol(binary->debug_file.elf, elf_addr, variable) ||
                      find_symbol(binary->file.elf, elf_addr, variable));
}

bool sprof_attach_variables(struct sprof_catalog *catalog, const struct sprof_resolver *resolver)
{
    for (uint32_t id = 0; id < sprof_catalog_count(catalog, SPROF_ATTRIBUTE_SETS); id++) {
        const struct sprof_attributes *attributes = sprof_catalog_attributes(catalog, id);
        struct sprof_variable variable;
        if (!sprof_find_variable(catalog, resolver, attributes, &variable))
            continue;
        const struct sprof_attachment packed = {
            .module = (uint32_t)attributes->values[SPROF_ATTRIBUTE_DATA_MODULE] - 1,
            .kind = SPROF_ATTACH_PACKED_VARIABLE,
            .start = variable.start,
            .length = variable.size,
            .bytes = variable.name.text,
            .size = variable.name.length};
        if (sprof_catalog_add_attachment(catalog, &packed) == SPROF_NO_ID)
            return false;
    }
    return true;
}
