#include <dwarf.h>

#include "resolve/lines.h"
#include "resolve/paths.h"

struct header_reader {
    struct sprof_line_header *header;
    const struct sprof_object *object;
    struct sprof_findings *findings;
    struct sprof_cursor bytes;
    size_t offset_size;
};

struct field {
    uint64_t number;
    const char *text;
    const uint8_t *data16;
};

static struct field string_in(struct header_reader *reader, struct sprof_cursor strings)
{
    sprof_cursor_bytes(&strings, sprof_cursor_uint(&reader->bytes, reader->offset_size));
    const char *text = sprof_cursor_string(&strings);
    if (strings.failed)
        sprof_cursor_fail(&reader->bytes);
    return (struct field){.text = text};
}

static struct field read_field(struct header_reader *reader, uint64_t form)
{
    struct sprof_cursor *bytes = &reader->bytes;
    switch (form) {
    case DW_FORM_string:
        return (struct field){.text = sprof_cursor_string(bytes)};
    case DW_FORM_line_strp:
        return string_in(reader, reader->object->debug_line_str);
    case DW_FORM_strp:
        return string_in(reader, reader->object->debug_str);
    case DW_FORM_udata:
        return (struct field){.number = sprof_cursor_varint(bytes)};
    case DW_FORM_data1:
        return (struct field){.number = sprof_cursor_u8(bytes)};
    case DW_FORM_data2:
        return (struct field){.number = sprof_cursor_u16(bytes)};
    case DW_FORM_data4:
        return (struct field){.number = sprof_cursor_u32(bytes)};
    case DW_FORM_data8:
        return (struct field){.number = sprof_cursor_u64(bytes)};
    case DW_FORM_data16:
        return (struct field){.data16 = sprof_cursor_bytes(bytes, 16)};
    case DW_FORM_block:
        sprof_cursor_bytes(bytes, sprof_cursor_varint(bytes));
        break;
    default:
        sprof_cursor_fail(bytes);
    }
    return (struct field){0};
}

static void add_entry(struct header_reader *reader, bool is_folder, struct sprof_source_file entry)
{
    struct sprof_line_header *header = reader->header;
    if (!sprof_allocated(reader->findings, is_folder ? sprof_vec_push(&header->folders, entry)
                                                     : sprof_vec_push(&header->files, entry)))
        sprof_cursor_fail(&reader->bytes);
}

/* From DWARF 5 on, a list starts by describing its fields. */
static void read_described_list(struct header_reader *reader, bool is_folder)
{
    struct sprof_cursor *bytes = &reader->bytes;
    unsigned field_count = sprof_cursor_u8(bytes);
    struct sprof_cursor first_format = *bytes;
    for (unsigned i = 0; i < 2 * field_count; i++)
        sprof_cursor_varint(bytes);
    for (uint64_t left = sprof_cursor_varint(bytes); left > 0 && !bytes->failed; left--) {
        struct sprof_cursor format = first_format;
        struct sprof_source_file entry = {0};
        for (unsigned i = 0; i < field_count; i++) {
            uint64_t content = sprof_cursor_varint(&format);
            struct field field = read_field(reader, sprof_cursor_varint(&format));
            if (content == DW_LNCT_path)
                entry.name = field.text;
            else if (content == DW_LNCT_directory_index)
                entry.folder = field.number;
            else if (content == DW_LNCT_MD5)
                entry.md5 = field.data16;
        }
        if (entry.name)
            add_entry(reader, is_folder, entry);
        else
            sprof_cursor_fail(bytes);
    }
}

/* Before DWARF 5, a list counts from 1 and ends with an empty name. */
static void read_plain_list(struct header_reader *reader, bool is_folder)
{
    struct sprof_cursor *bytes = &reader->bytes;
    add_entry(reader, is_folder,
              (struct sprof_source_file){.name = is_folder ? reader->header->base : NULL});
    for (const char *name; *(name = sprof_cursor_string(bytes));) {
        struct sprof_source_file entry = {.name = name};
        if (!is_folder) {
            entry.folder = sprof_cursor_varint(bytes);
            sprof_cursor_varint(bytes); /* time */
            sprof_cursor_varint(bytes); /* size */
        }
        add_entry(reader, is_folder, entry);
    }
}

static void read_parameters(struct sprof_line_header *header, struct sprof_cursor *bytes)
{
    header->instruction_size = sprof_cursor_u8(bytes);
    if (header->version >= 4)
        sprof_cursor_u8(bytes); /* operations in an instruction */
    sprof_cursor_u8(bytes);     /* whether rows start as statements */
    header->line_base = (int8_t)sprof_cursor_u8(bytes);
    header->line_range = sprof_cursor_u8(bytes);
    header->opcode_base = sprof_cursor_u8(bytes);
    header->operand_counts = sprof_cursor_bytes(bytes, (uint64_t)header->opcode_base - 1);
    if (header->version < 2 || header->version > 5 || header->line_range == 0)
        sprof_cursor_fail(bytes);
}

void sprof_line_header_read(struct sprof_line_header *header, const struct sprof_object *object,
                            uint64_t offset, const char *base, struct sprof_findings *findings)
{
    struct header_reader reader = {header, object, findings, .offset_size = sizeof(uint32_t)};
    struct sprof_cursor section = object->debug_line;
    sprof_cursor_bytes(&section, offset);
    uint64_t length = sprof_cursor_u32(&section);
    if (length == UINT32_MAX) {
        reader.offset_size = sizeof(uint64_t);
        length = sprof_cursor_u64(&section);
    }
    struct sprof_cursor table = sprof_cursor_slice(&section, length);
    header->base = base ? base : "";
    header->version = sprof_cursor_u16(&table);
    if (header->version >= 5)
        sprof_cursor_u16(&table); /* sizes of an address and a segment */
    reader.bytes = sprof_cursor_slice(&table, sprof_cursor_uint(&table, reader.offset_size));
    read_parameters(header, &reader.bytes);
    void (*read_list)(struct header_reader *, bool) =
        header->version >= 5 ? read_described_list : read_plain_list;
    read_list(&reader, true);
    read_list(&reader, false);
    if (reader.bytes.failed) {
        findings->corrupt = true;
        sprof_line_header_free(header);
    } else {
        header->program = table;
    }
}

void sprof_line_header_free(struct sprof_line_header *header)
{
    sprof_vec_free(&header->folders);
    sprof_vec_free(&header->files);
}

const char *sprof_line_header_path(struct sprof_line_header *header, uint64_t file,
                                   enum sprof_path_form form, struct sprof_arena *arena,
                                   struct sprof_findings *findings)
{
    struct sprof_source_file *entry =
        file < header->files.count ? &header->files.items[file] : NULL;
    if (!entry || !entry->name || !*entry->name || entry->folder >= header->folders.count)
        return NULL;
    const char **path = form == SPROF_PATH_RAW ? &entry->raw_path : &entry->path;
    if (*path)
        return *path;
    /* Folder 0 is the working folder itself, which addr2line repeats from DWARF 5 on. */
    const char *folder = header->folders.items[entry->folder].name;
    if (entry->folder == 0 && strcmp(folder, header->base) == 0 &&
        (form == SPROF_PATH_TIDY || header->version < 5))
        folder = "";
    *path = form == SPROF_PATH_RAW ? sprof_raw_source_path(arena, header->base, folder, entry->name)
                                   : sprof_source_path(arena, header->base, folder, entry->name);
    sprof_allocated(findings, *path);
    return *path;
}
