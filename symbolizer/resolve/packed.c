#include "resolve/packed.h"

#include "resolve/names.h"

/* Bytes that share a place. */
struct run {
    uint64_t address;
    const struct sprof_frame *frames;
    uint32_t frame_count;
};

struct sprof_stretch {
    uint64_t offset;
    uint64_t address;
    uint64_t size;
    struct sprof_cursor code;   /* empty when only a debug file was at hand */
    struct sprof_cursor places; /* emptied once it has been read into `runs` */
    SPROF_VEC(struct run) runs;
};

struct place_reader {
    struct sprof_cursor *in;
    struct sprof_findings *findings;
    SPROF_VEC(const char *) files;
    SPROF_VEC(const struct sprof_function *) functions;
};

static bool add_stretch(struct sprof_packed *packed, const struct sprof_attachment *attachment)
{
    struct sprof_cursor in = sprof_cursor_over(attachment->bytes, attachment->size);
    struct sprof_stretch stretch = {.offset = attachment->start, .size = attachment->length};
    stretch.address = sprof_cursor_varint(&in);
    uint64_t flags = sprof_cursor_varint(&in);
    stretch.code = sprof_cursor_slice(&in, sprof_cursor_varint(&in));
    stretch.places = sprof_cursor_slice(&in, sprof_cursor_varint(&in));
    if (in.failed || (stretch.code.left > 0 && stretch.size > stretch.code.left)) {
        packed->is_corrupt = true;
        return true;
    }
    uint32_t index = (uint32_t)packed->stretches.count;
    /* The longest has all the code that starts there, and the latest has the best names. */
    struct sprof_range offsets = {stretch.offset, stretch.offset + stretch.size, index,
                                  (uint32_t)stretch.size};
    struct sprof_range addresses = {stretch.address, stretch.address + stretch.size, index, index};
    return sprof_vec_push(&packed->stretches, stretch) &&
           sprof_ranges_add(&packed->by_offset, offsets) &&
           sprof_ranges_add(flags & SPROF_STRETCH_IS_FUNCTION ? &packed->functions : &packed->loose,
                            addresses);
}

bool sprof_packed_add(struct sprof_packed *packed, const struct sprof_attachment *attachment)
{
    if (attachment->kind == SPROF_ATTACH_PACKED_BINARY) {
        struct sprof_cursor in = sprof_cursor_over(attachment->bytes, attachment->size);
        packed->machine = (unsigned)sprof_cursor_varint(&in);
        packed->has_lines = sprof_cursor_varint(&in) & SPROF_PACKED_HAS_LINES;
        packed->modified_ns = sprof_cursor_varint(&in);
        packed->note = sprof_cursor_string(&in);
        packed->is_corrupt |= in.failed;
    }
    return attachment->kind != SPROF_ATTACH_PACKED_CODE || add_stretch(packed, attachment);
}

bool sprof_packed_seal(struct sprof_packed *packed)
{
    return sprof_ranges_seal(&packed->by_offset) && sprof_ranges_seal(&packed->functions) &&
           sprof_ranges_seal(&packed->loose);
}

void sprof_packed_free(struct sprof_packed *packed)
{
    for (size_t i = 0; i < packed->stretches.count; i++)
        sprof_vec_free(&packed->stretches.items[i].runs);
    sprof_vec_free(&packed->stretches);
    sprof_ranges_free(&packed->by_offset);
    sprof_ranges_free(&packed->functions);
    sprof_ranges_free(&packed->loose);
    sprof_arena_clear(&packed->memory);
    *packed = (struct sprof_packed){0};
}

static struct sprof_stretch *stretch_in(const struct sprof_packed *packed,
                                        const struct sprof_ranges *ranges, uint64_t position)
{
    const struct sprof_range *range = sprof_ranges_find(ranges, position);
    return range ? &packed->stretches.items[range->value] : NULL;
}

bool sprof_packed_address_of(const struct sprof_packed *packed, uint64_t file_offset,
                             uint64_t *elf_addr)
{
    const struct sprof_stretch *stretch = stretch_in(packed, &packed->by_offset, file_offset);
    if (stretch)
        *elf_addr = file_offset - stretch->offset + stretch->address;
    return stretch;
}

bool sprof_packed_code(const struct sprof_packed *packed, uint64_t file_offset,
                       struct sprof_machine_code *code)
{
    const struct sprof_stretch *stretch = stretch_in(packed, &packed->by_offset, file_offset);
    if (!stretch || stretch->code.left == 0)
        return false;
    uint64_t skipped = file_offset - stretch->offset;
    *code = (struct sprof_machine_code){stretch->code, stretch->address + skipped, packed->machine};
    sprof_cursor_bytes(&code->bytes, skipped);
    return true;
}

bool sprof_packed_bounds(const struct sprof_packed *packed, uint64_t elf_addr,
                         struct sprof_range *bounds)
{
    const struct sprof_stretch *stretch = stretch_in(packed, &packed->functions, elf_addr);
    if (stretch)
        *bounds = (struct sprof_range){.start = stretch->address,
                                       .end = stretch->address + stretch->size};
    return stretch;
}

static bool can_read(const struct place_reader *reader)
{
    return !reader->in->failed && !reader->findings->out_of_memory;
}

static const char *read_file(struct place_reader *reader)
{
    uint64_t number = sprof_cursor_varint(reader->in);
    if (number > reader->files.count)
        sprof_cursor_fail(reader->in);
    return number == 0 || reader->in->failed ? NULL : reader->files.items[number - 1];
}

static void read_function(struct place_reader *reader, struct sprof_functions *functions)
{
    struct sprof_name name;
    sprof_name_clear(&name);
    sprof_name_append_text(&name, sprof_cursor_string(reader->in));
    uint64_t flags = sprof_cursor_varint(reader->in);
    struct sprof_description description = {.name = name.text,
                                            .can_be_shortened =
                                                flags & SPROF_PACKED_CAN_BE_SHORTENED,
                                            .is_unnamed = flags & SPROF_PACKED_IS_UNNAMED,
                                            .file = read_file(reader)};
    description.line = (uint32_t)sprof_cursor_varint(reader->in);
    description.scope = (uint32_t)sprof_cursor_varint(reader->in);
    const struct sprof_function *function = sprof_functions_add(functions, &description);
    sprof_allocated(reader->findings, function && sprof_vec_push(&reader->functions, function));
}

static uint32_t read_frames(struct place_reader *reader, struct sprof_frame *frames)
{
    uint64_t count = sprof_cursor_varint(reader->in);
    if (count == 0 || count > SPROF_MAX_INLINE_FRAMES)
        sprof_cursor_fail(reader->in);
    for (uint64_t i = 0; i < count && !reader->in->failed; i++) {
        uint64_t index = sprof_cursor_varint(reader->in);
        if (index >= reader->functions.count) {
            sprof_cursor_fail(reader->in);
            break;
        }
        frames[i].function = reader->functions.items[index];
        frames[i].file = read_file(reader);
        frames[i].line = (uint32_t)sprof_cursor_varint(reader->in);
    }
    return reader->in->failed ? 0 : (uint32_t)count;
}

static void read_runs(struct place_reader *reader, struct sprof_stretch *stretch,
                      struct sprof_arena *memory)
{
    uint64_t left = stretch->size;
    while (left > 0 && can_read(reader)) {
        struct sprof_frame frames[SPROF_MAX_INLINE_FRAMES];
        struct run run = {.address = stretch->address + stretch->size - left};
        uint64_t size = sprof_cursor_varint(reader->in);
        left -= SPROF_MIN(size, left);
        run.frame_count = read_frames(reader, frames);
        run.frames = sprof_arena_copy(memory, frames, run.frame_count * sizeof(*frames));
        sprof_allocated(reader->findings, run.frames && sprof_vec_push(&stretch->runs, run));
    }
}

static void read_places(struct sprof_packed *packed, struct sprof_stretch *stretch,
                        struct sprof_functions *functions, struct sprof_findings *findings)
{
    struct place_reader reader = {.in = &stretch->places, .findings = findings};
    for (uint64_t left = sprof_cursor_varint(reader.in); left > 0 && can_read(&reader); left--)
        sprof_allocated(findings, sprof_vec_push(&reader.files, sprof_cursor_string(reader.in)));
    for (uint64_t left = sprof_cursor_varint(reader.in); left > 0 && can_read(&reader); left--)
        read_function(&reader, functions);
    read_runs(&reader, stretch, &packed->memory);
    packed->is_corrupt |= reader.in->failed;
    if (!can_read(&reader))
        sprof_vec_free(&stretch->runs);
    stretch->places.left = 0;
    sprof_vec_free(&reader.files);
    sprof_vec_free(&reader.functions);
}

uint32_t sprof_packed_resolve(struct sprof_packed *packed, uint64_t elf_addr,
                              struct sprof_functions *functions, struct sprof_frame *frames,
                              struct sprof_findings *findings)
{
    struct sprof_stretch *stretch = stretch_in(packed, &packed->functions, elf_addr);
    if (!stretch && !(stretch = stretch_in(packed, &packed->loose, elf_addr)))
        return 0;
    if (stretch->places.left > 0)
        read_places(packed, stretch, functions, findings);
    size_t count = sprof_vec_count_up_to(&stretch->runs, address, elf_addr);
    if (count == 0)
        return 0;
    const struct run *run = &stretch->runs.items[count - 1];
    memcpy(frames, run->frames, run->frame_count * sizeof(*frames));
    return run->frame_count;
}
