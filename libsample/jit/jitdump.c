/* A jitdump is a header, then records that each start with a kind, a size and a time. */
#include "jit/listing.h"
#include "support/cursor.h"

/* What V8 puts in the header's padding. */
#define V8_MARK 0xDEADBEEF

enum {
    MAGIC = 0x4A695444,
    HEADER_SIZE = 40,
    FLAG_CPU_CLOCK = 1,
    RECORD_HEAD_SIZE = 16,
    RECORD_LOAD = 0,
    RECORD_MOVE = 1,
    RECORD_LINES = 2,
    /* All that is read of a record. The code itself comes after the name. */
    RECORD_FRONT_SIZE = 64 + SPROF_MAX_JIT_NAME
};

static void take_header(struct sprof_jit_listing *listing, struct sprof_cursor header)
{
    if (header.left < HEADER_SIZE)
        return;
    uint32_t magic = sprof_cursor_u32(&header);
    sprof_cursor_u32(&header); /* version */
    uint32_t size = sprof_cursor_u32(&header);
    sprof_cursor_u32(&header); /* machine */
    listing->is_v8 = sprof_cursor_u32(&header) == V8_MARK;
    sprof_cursor_bytes(&header, sizeof(uint32_t) + sizeof(uint64_t)); /* pid, time */
    listing->has_own_clock = sprof_cursor_u64(&header) & FLAG_CPU_CLOCK;
    listing->is_corrupt = magic != MAGIC || size < HEADER_SIZE;
    listing->offset = size;
}

static bool take_load(struct sprof_jit_listing *listing, struct sprof_code_index *index,
                      struct sprof_cursor *record, struct sprof_jit_code code)
{
    code.start = sprof_cursor_u64(record);
    code.size = sprof_cursor_u64(record);
    sprof_cursor_u64(record); /* the code's number */
    if (code.start == listing->next_lines_addr)
        code.lines = listing->next_lines;
    listing->next_lines.size = 0;
    char name[SPROF_MAX_JIT_NAME + 1] = "";
    size_t size = SPROF_MIN(record->left, SPROF_MAX_JIT_NAME);
    if (size > 0)
        strncat(name, sprof_cursor_bytes(record, size), size);
    code.name = name;
    return sprof_code_index_add(index, &code);
}

static bool take_move(struct sprof_code_index *index, struct sprof_cursor *record,
                      struct sprof_jit_code code)
{
    struct sprof_jit_code vacated = code;
    vacated.start = sprof_cursor_u64(record);
    code.start = sprof_cursor_u64(record);
    code.size = vacated.size = sprof_cursor_u64(record);
    const struct sprof_jit_code *old = sprof_code_index_newest(index, vacated.start);
    char name[SPROF_MAX_JIT_NAME + 1] = "";
    if (old && old->start == vacated.start) {
        strncat(name, old->name, SPROF_MAX_JIT_NAME);
        code.lines = old->lines;
    }
    vacated.name = "";
    code.name = name;
    return sprof_code_index_add(index, &vacated) && sprof_code_index_add(index, &code);
}

static struct sprof_jit_code code_made_at(const struct sprof_jit_listing *listing, uint64_t time_ns)
{
    /* A time that is still to come is of some other clock. */
    bool is_exact = listing->shares_clock && !listing->has_own_clock && time_ns > 0 &&
                    time_ns <= listing->growth.last_ns;
    if (is_exact)
        return (struct sprof_jit_code){.made = {time_ns, time_ns}};
    /* Runtimes buffer their jitdumps, so a record may be of any age. */
    return (struct sprof_jit_code){.made = {0, listing->growth.last_ns}, .may_predate = true};
}

bool sprof_take_dump_chunk(struct sprof_jit_listing *listing, struct sprof_code_index *index,
                           const char *chunk, size_t size)
{
    struct sprof_cursor rest = sprof_cursor_over(chunk, size);
    if (listing->offset == 0) {
        take_header(listing, rest);
        return true;
    }
    while (rest.left >= RECORD_HEAD_SIZE) {
        uint32_t kind = sprof_cursor_u32(&rest);
        uint32_t total = sprof_cursor_u32(&rest);
        struct sprof_jit_code code = code_made_at(listing, sprof_cursor_u64(&rest));
        listing->is_corrupt = total < RECORD_HEAD_SIZE;
        size_t body = total - RECORD_HEAD_SIZE;
        if (listing->is_corrupt || rest.left < SPROF_MIN(body, RECORD_FRONT_SIZE))
            break;
        struct sprof_cursor record = sprof_cursor_slice(&rest, SPROF_MIN(body, rest.left));
        if (kind == RECORD_LINES) {
            listing->next_lines =
                (struct sprof_line_table){listing->offset + RECORD_HEAD_SIZE, (uint32_t)body};
            listing->next_lines_addr = sprof_cursor_u64(&record);
        }
        sprof_cursor_bytes(&record, 2 * sizeof(uint32_t) + sizeof(uint64_t)); /* pid, tid, vma */
        if ((kind == RECORD_LOAD && !take_load(listing, index, &record, code)) ||
            (kind == RECORD_MOVE && !take_move(index, &record, code)))
            return false;
        listing->offset += total;
    }
    return true;
}
