#include "resolve/variables.h"

#include "resolve/binary_state.h"

struct index {
    SPROF_VEC(struct sprof_variable) all;
    struct sprof_ranges ranges; /* `value` is an index in `all` */
};

void sprof_variables_clear(struct sprof_variables *variables)
{
    for (size_t i = 0; i < sprof_map_count(&variables->modules); i++) {
        struct index *index = sprof_map_at(&variables->modules, i);
        sprof_vec_free(&index->all);
        sprof_ranges_free(&index->ranges);
    }
    sprof_map_clear(&variables->modules);
}

static bool add(struct index *index, struct sprof_variable variable)
{
    struct sprof_range range = {variable.start, variable.start + variable.size,
                                (uint32_t)index->all.count, 0};
    return sprof_vec_push(&index->all, variable) && sprof_ranges_add(&index->ranges, range);
}

static bool add_packed(struct index *index, const struct sprof_catalog *catalog, uint32_t module)
{
    for (uint32_t id = 0; id < sprof_catalog_count(catalog, SPROF_ATTACHMENTS); id++) {
        const struct sprof_attachment *packed = sprof_catalog_attachment(catalog, id);
        if (packed->kind == SPROF_ATTACH_PACKED_VARIABLE && packed->module == module &&
            !add(index, (struct sprof_variable){module, packed->start, packed->length,
                                                packed->bytes, true}))
            return false;
    }
    return true;
}

static bool add_symbols(struct index *index, Elf *elf, uint32_t module)
{
    struct sprof_elf_symbols symbols = sprof_elf_symbols_of(elf);
    GElf_Sym symbol;
    for (const char *name; (name = sprof_elf_next_symbol(&symbols, &symbol)) != NULL;)
        if (GELF_ST_TYPE(symbol.st_info) == STT_OBJECT && *name &&
            !add(index,
                 (struct sprof_variable){module, symbol.st_value, symbol.st_size, name, false}))
            return false;
    return true;
}

static bool read_index(struct index *index, const struct sprof_variables *variables,
                       uint32_t module)
{
    const struct sprof_binary *binary = sprof_resolver_binary(variables->resolver, module);
    return add_packed(index, variables->catalog, module) &&
           (!binary || (add_symbols(index, binary->debug_file.elf, module) &&
                        add_symbols(index, binary->file.elf, module))) &&
           sprof_ranges_seal(&index->ranges);
}

const struct sprof_variable *sprof_find_variable(struct sprof_variables *variables,
                                                 uint32_t attributes,
                                                 const struct sprof_sample_data *data)
{
    const uint64_t *values = sprof_catalog_attributes(variables->catalog, attributes)->values;
    uint64_t elf_addr =
        data && data->elf_addr ? data->elf_addr : values[SPROF_ATTRIBUTE_DATA_ADDRESS];
    if (values[SPROF_ATTRIBUTE_DATA_MODULE] == 0 || elf_addr == 0 || variables->failed)
        return NULL;
    uint32_t module = (uint32_t)values[SPROF_ATTRIBUTE_DATA_MODULE] - 1;
    variables->modules.value_size = sizeof(struct index);
    bool is_new;
    struct index *index = sprof_map_put(&variables->modules, &module, sizeof(module), &is_new);
    if (!index || (is_new && !read_index(index, variables, module))) {
        variables->failed = true;
        return NULL;
    }
    const struct sprof_range *range = sprof_ranges_find(&index->ranges, elf_addr);
    return range ? &index->all.items[range->value] : NULL;
}

void sprof_name_variable(struct sprof_name *name, const struct sprof_variable *variable)
{
    sprof_name_clear(name);
    if (variable->is_packed)
        sprof_name_append_text(name, variable->symbol);
    else
        sprof_name_from_symbol(name, variable->symbol);
}

bool sprof_attach_variable(struct sprof_catalog *catalog, const struct sprof_variable *variable)
{
    struct sprof_name name;
    sprof_name_variable(&name, variable);
    const struct sprof_attachment packed = {.module = variable->module,
                                            .kind = SPROF_ATTACH_PACKED_VARIABLE,
                                            .start = variable->start,
                                            .length = variable->size,
                                            .bytes = name.text,
                                            .size = name.length};
    return sprof_catalog_add_attachment(catalog, &packed) != SPROF_NO_ID;
}
