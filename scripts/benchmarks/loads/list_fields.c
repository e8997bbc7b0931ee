/* Usage: list_fields BINARY
 * Prints a line for each instruction of the binary that touches memory, with tabs between: its
 * address, whether it is on the stack, why it is not named, type, field, offset and size. */
#include <inttypes.h>
#include <stdio.h>

#include "code/arch.h"
#include "field/field.h"
#include "resolve/binary.h"
#include "resolve/object.h"

static const char *or_empty(const char *text)
{
    return text ? text : "";
}

static void list_text(struct sprof_fields *fields, uint32_t module, const GElf_Shdr *text)
{
    struct sprof_binary *binary = sprof_resolver_binary(fields->resolver, module);
    struct sprof_machine_code code;
    for (uint64_t at = text->sh_offset;
         at < text->sh_offset + text->sh_size && sprof_binary_code(binary, at, &code);) {
        struct sprof_range bounds;
        if (!sprof_binary_bounds(binary, code.elf_addr, &bounds)) {
            at++;
            continue;
        }
        struct sprof_field field = sprof_field_at(fields, module, at);
        if (field.status != SPROF_FIELD_NO_ACCESS)
            printf("%" PRIx64 "\t%d\t%s\t%s\t%s\t%" PRIu64 "\t%" PRIu64 "\n", code.elf_addr,
                   field.is_on_stack, or_empty(sprof_field_reason(field.status)),
                   field.layout ? field.layout->name : "", or_empty(field.path), field.offset,
                   field.size);
        at += sprof_disassemble(fields->disassembler, code.bytes, at).size;
    }
}

int main(int argc, char **argv)
{
    struct sprof_object file = {0};
    GElf_Shdr text;
    if (argc != 2 || !sprof_object_open(&file, argv[1]) ||
        !gelf_getshdr(sprof_elf_section(file.elf, ".text"), &text))
        return 2;
    struct sprof_catalog *catalog = sprof_catalog_new();
    uint32_t module = sprof_catalog_add_module(
        catalog, &(struct sprof_module){.kind = SPROF_MODULE_FILE, .path = argv[1]});
    sprof_catalog_add_location(catalog,
                               (struct sprof_location){.module = module, .offset = text.sh_offset});
    struct sprof_resolver *resolver = sprof_resolver_new(catalog, NULL);
    struct sprof_error error;
    if (!sprof_resolver_update(resolver, &error))
        return 1;
    struct sprof_fields fields = sprof_fields_empty(catalog, resolver);
    list_text(&fields, module, &text);
    bool failed = fields.names.failed;
    sprof_fields_clear(&fields);
    sprof_resolver_free(resolver);
    sprof_catalog_free(catalog);
    sprof_object_close(&file);
    return failed;
}
