#include "field/saved.h"

#include "code/arch.h"
#include "resolve/binary.h"
#include "support/buffer.h"

enum {
    /* So that an attachment fits in a chunk. */
    MAX_PART_SIZE = 256 << 10
};

/* Stored in recordings: add, never renumber. */
enum {
    IS_ON_STACK = 1 << 0
};
enum {
    IS_RECORD = 1 << 0
};

/* Empties the buffer. */
static bool attach(struct sprof_catalog *catalog, struct sprof_attachment attachment,
                   struct sprof_buffer *out)
{
    attachment.bytes = out->bytes.items;
    attachment.size = out->bytes.count;
    bool ok = !out->failed && (attachment.size == 0 ||
                               sprof_catalog_add_attachment(catalog, &attachment) != SPROF_NO_ID);
    sprof_buffer_free(out);
    *out = (struct sprof_buffer){0};
    return ok;
}

static void put_type(struct sprof_buffer *out, const struct sprof_type_layout *layout)
{
    sprof_buffer_string(out, layout->name);
    sprof_buffer_u64(out, layout->fingerprint);
    sprof_buffer_varint(out, layout->size);
    sprof_buffer_varint(out, layout->is_record ? IS_RECORD : 0);
}

static bool save_layout(struct sprof_fields *fields, struct sprof_catalog *catalog, uint32_t module,
                        struct sprof_type_layout *layout)
{
    if (!layout->type || !layout->is_record)
        return true;
    sprof_read_layout(fields, layout);
    struct sprof_buffer out = {0};
    put_type(&out, layout);
    for (size_t i = 0; i < layout->members.count; i++) {
        const struct sprof_layout_member *member = &layout->members.items[i];
        sprof_buffer_string(&out, member->path);
        sprof_buffer_string(&out, member->type);
        sprof_buffer_varint(&out, member->offset);
        sprof_buffer_varint(&out, member->size);
        sprof_buffer_varint(&out, member->bits);
    }
    /* A part of a layout would show holes that are not there. */
    if (out.bytes.count > 4 * MAX_PART_SIZE)
        out.bytes.count = 0;
    return attach(catalog,
                  (struct sprof_attachment){.module = module, .kind = SPROF_ATTACH_PACKED_LAYOUT},
                  &out);
}

static void put_field(struct sprof_buffer *out, uint64_t position, const struct sprof_field *field)
{
    sprof_buffer_varint(out, position);
    sprof_buffer_varint(out, field->status);
    sprof_buffer_varint(out, field->is_on_stack ? IS_ON_STACK : 0);
    if (!field->layout)
        return;
    put_type(out, field->layout);
    sprof_buffer_string(out, field->path);
    sprof_buffer_string(out, field->variable);
    sprof_buffer_varint(out, field->offset);
    sprof_buffer_varint(out, field->size);
}

bool sprof_save_fields(struct sprof_fields *fields, struct sprof_catalog *catalog, uint32_t module,
                       uint64_t offset, uint64_t size)
{
    struct sprof_binary *binary = sprof_resolver_binary(fields->resolver, module);
    struct sprof_machine_code code;
    if (fields->names.failed || !sprof_binary_units(binary) ||
        !sprof_binary_code(binary, offset, &code) || code.machine != sprof_host_machine)
        return !fields->names.failed;
    struct sprof_attachment attachment = {
        .module = module, .kind = SPROF_ATTACH_PACKED_FIELDS, .start = offset, .length = size};
    struct sprof_buffer out = {0};
    bool ok = true;
    for (uint64_t at = 0; ok && at < size && code.bytes.left > 0;) {
        struct sprof_field field = sprof_field_at(fields, module, offset + at);
        if (field.status != SPROF_FIELD_NO_ACCESS && field.status != SPROF_FIELD_NO_DEBUG_INFO)
            put_field(&out, at, &field);
        ok = (!field.layout || save_layout(fields, catalog, module, field.layout)) &&
             (out.bytes.count < MAX_PART_SIZE || attach(catalog, attachment, &out));
        uint8_t length = sprof_disassemble(fields->disassembler, code.bytes, offset + at).size;
        sprof_cursor_bytes(&code.bytes, length);
        at += length;
    }
    return attach(catalog, attachment, &out) && ok && !fields->names.failed;
}

static struct sprof_type_layout *read_type(struct sprof_field_names *names, struct sprof_cursor *in)
{
    struct sprof_type_layout model = {.name = sprof_cursor_string(in)};
    model.fingerprint = sprof_cursor_u64(in);
    model.size = sprof_cursor_varint(in);
    model.is_record = sprof_cursor_varint(in) & IS_RECORD;
    return in->failed ? NULL : sprof_field_layout(names, model);
}

static void read_layout(struct sprof_field_names *names, struct sprof_cursor in)
{
    struct sprof_type_layout *layout = read_type(names, &in);
    if (!layout || layout->members.count > 0)
        return;
    while (in.left > 0 && !names->failed) {
        struct sprof_layout_member member = {0};
        member.path = sprof_field_string(names, sprof_cursor_string(&in));
        member.type = sprof_field_string(names, sprof_cursor_string(&in));
        member.offset = sprof_cursor_varint(&in);
        member.size = sprof_cursor_varint(&in);
        member.bits = (uint32_t)sprof_cursor_varint(&in);
        if (in.failed || !member.path || !member.type) {
            layout->members.count = 0;
            return;
        }
        names->failed |= !sprof_vec_push(&layout->members, member);
    }
}

static void read_fields(struct sprof_fields *fields, const struct sprof_attachment *attachment)
{
    struct sprof_field_names *names = &fields->names;
    struct sprof_cursor in = sprof_cursor_over(attachment->bytes, attachment->size);
    while (in.left > 0 && !names->failed) {
        uint64_t key[] = {attachment->module, attachment->start + sprof_cursor_varint(&in)};
        uint64_t status = sprof_cursor_varint(&in);
        struct sprof_field field = {.status = status < SPROF_FIELD_STATUS_COUNT
                                                  ? (enum sprof_field_status)status
                                                  : SPROF_FIELD_NO_VARIABLE,
                                    .is_on_stack = sprof_cursor_varint(&in) & IS_ON_STACK};
        if (status == SPROF_FIELD_NAMED) {
            field.layout = read_type(names, &in);
            field.path = sprof_field_string(names, sprof_cursor_string(&in));
            field.variable = sprof_field_string(names, sprof_cursor_string(&in));
            field.offset = sprof_cursor_varint(&in);
            field.size = sprof_cursor_varint(&in);
        }
        if (in.failed || names->failed)
            return;
        struct sprof_field *kept = sprof_map_put(&fields->packed, key, sizeof(key), NULL);
        names->failed |= !kept;
        if (kept)
            *kept = field;
    }
}

const struct sprof_field *sprof_saved_field(struct sprof_fields *fields, uint32_t module,
                                            uint64_t offset)
{
    uint32_t count =
        fields->has_read_packed ? 0 : sprof_catalog_count(fields->catalog, SPROF_ATTACHMENTS);
    fields->has_read_packed = true;
    for (uint32_t id = 0; id < count; id++) {
        const struct sprof_attachment *attachment = sprof_catalog_attachment(fields->catalog, id);
        if (attachment->kind == SPROF_ATTACH_PACKED_FIELDS)
            read_fields(fields, attachment);
        else if (attachment->kind == SPROF_ATTACH_PACKED_LAYOUT)
            read_layout(&fields->names, sprof_cursor_over(attachment->bytes, attachment->size));
    }
    uint64_t key[] = {module, offset};
    return sprof_map_find(&fields->packed, key, sizeof(key));
}
