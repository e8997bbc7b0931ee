#include "pack/stretch.h"

#include "resolve/packed.h"

enum {
    /* An instruction that starts in the last byte ends within this many more. */
    CODE_SLACK = 14
};

struct place {
    struct sprof_frame frames[SPROF_MAX_INLINE_FRAMES];
    uint32_t count;
};

struct place_writer {
    uint32_t module;
    struct sprof_source_lines *lines;
    struct sprof_map files;
    struct sprof_map functions;
    struct sprof_buffer function_bytes;
    struct sprof_buffer run_bytes;
    bool failed;
};

static void put_line(struct place_writer *writer, struct sprof_buffer *out, const char *file,
                     uint32_t line)
{
    const void *entry = file ? sprof_map_put(&writer->files, file, strlen(file), NULL) : NULL;
    writer->failed |=
        (file && !entry) || !sprof_source_lines_want(writer->lines, writer->module, file, line);
    sprof_buffer_varint(out, entry ? sprof_map_index(entry) + 1 : 0);
    sprof_buffer_varint(out, line);
}

static uint32_t function_index(struct place_writer *writer, const struct sprof_function *function)
{
    bool added = false;
    uintptr_t key = (uintptr_t)function;
    const void *entry = sprof_map_put(&writer->functions, &key, sizeof(key), &added);
    writer->failed |= !entry;
    if (added) {
        struct sprof_buffer *out = &writer->function_bytes;
        struct sprof_description description = sprof_function_description(function);
        sprof_buffer_string(out, description.name);
        sprof_buffer_varint(out,
                            (description.can_be_shortened ? SPROF_PACKED_CAN_BE_SHORTENED : 0) |
                                (description.is_unnamed ? SPROF_PACKED_IS_UNNAMED : 0));
        put_line(writer, out, description.file, description.line);
        sprof_buffer_varint(out, description.scope);
    }
    return entry ? sprof_map_index(entry) : 0;
}

static void put_run(struct place_writer *writer, const struct place *place, uint64_t size)
{
    struct sprof_buffer *out = &writer->run_bytes;
    sprof_buffer_varint(out, size);
    sprof_buffer_varint(out, place->count);
    for (uint32_t i = 0; i < place->count; i++) {
        sprof_buffer_varint(out, function_index(writer, place->frames[i].function));
        put_line(writer, out, place->frames[i].file, place->frames[i].line);
    }
}

static bool is_same_place(const struct place *a, const struct place *b)
{
    bool same = a->count == b->count;
    for (uint32_t i = 0; same && i < a->count; i++)
        same = a->frames[i].function == b->frames[i].function &&
               a->frames[i].file == b->frames[i].file && a->frames[i].line == b->frames[i].line;
    return same;
}

/* Byte by byte, since that needs no disassembler and so serves every architecture. */
static void put_runs(struct place_writer *writer, struct sprof_binary *binary, uint64_t address,
                     uint64_t size)
{
    struct place places[2];
    struct place *current = &places[0];
    uint64_t start = 0;
    current->count = sprof_binary_resolve(binary, address, current->frames);
    for (uint64_t at = 1; at < size && current->count > 0; at++) {
        struct place *next = &places[current == places];
        next->count = sprof_binary_resolve(binary, address + at, next->frames);
        if (is_same_place(current, next))
            continue;
        put_run(writer, current, at - start);
        current = next;
        start = at;
    }
    writer->failed |= current->count == 0;
    put_run(writer, current, size - start);
}

static void append(struct sprof_buffer *out, struct sprof_buffer *part)
{
    sprof_buffer_bytes(out, part->bytes.items, part->bytes.count);
    out->failed |= part->failed;
    sprof_buffer_free(part);
}

/* Frees what the writer holds. */
static void finish_places(struct place_writer *writer, struct sprof_buffer *out)
{
    struct sprof_buffer places = {.failed = writer->failed};
    sprof_buffer_varint(&places, sprof_map_count(&writer->files));
    for (size_t i = 0; i < sprof_map_count(&writer->files); i++)
        sprof_buffer_string(&places, sprof_map_key(sprof_map_at(&writer->files, i)));
    sprof_buffer_varint(&places, sprof_map_count(&writer->functions));
    append(&places, &writer->function_bytes);
    append(&places, &writer->run_bytes);
    sprof_buffer_varint(out, places.bytes.count);
    append(out, &places);
    sprof_map_clear(&writer->files);
    sprof_map_clear(&writer->functions);
}

bool sprof_attach_stretch(struct sprof_catalog *catalog, struct sprof_binary *binary,
                          const struct sprof_extent *extent, struct sprof_source_lines *lines)
{
    struct sprof_machine_code code = {0};
    if (!sprof_binary_code(binary, extent->offset, &code) || code.bytes.left < extent->size)
        code.bytes.left = 0;
    sprof_binary_address_of(binary, extent->offset, &code.elf_addr);
    struct sprof_buffer out = {0};
    size_t code_size = SPROF_MIN(code.bytes.left, extent->size + CODE_SLACK);
    sprof_buffer_varint(&out, code.elf_addr);
    sprof_buffer_varint(&out, extent->is_function ? SPROF_STRETCH_IS_FUNCTION : 0);
    sprof_buffer_varint(&out, code_size);
    sprof_buffer_bytes(&out, code.bytes.at, code_size);

    struct place_writer writer = {.module = extent->module, .lines = lines};
    put_runs(&writer, binary, code.elf_addr, extent->size);
    finish_places(&writer, &out);

    struct sprof_attachment attachment = {.module = extent->module,
                                          .kind = SPROF_ATTACH_PACKED_CODE,
                                          .start = extent->offset,
                                          .length = extent->size,
                                          .bytes = out.bytes.items,
                                          .size = out.bytes.count};
    bool ok = !out.failed && (sprof_binary_is_packed(binary) ||
                              sprof_catalog_add_attachment(catalog, &attachment) != SPROF_NO_ID);
    sprof_buffer_free(&out);
    return ok;
}
