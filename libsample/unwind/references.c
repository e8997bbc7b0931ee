#include "unwind/references.h"

enum {
    MAX_RANGE_SIZE = 16 << 20,
    /* A program's _start has CFI, and so parts main from the rest of its code. */
    MARGIN = 64 << 10,
    CALL_SIZE = 5,
    LONGEST_LOAD = 7
};

static void note(struct sprof_references *references, struct sprof_elf_range range, uint64_t target,
                 struct sprof_reference reference)
{
    if (target < range.start || target >= range.end || target == reference.end)
        return;
    bool added;
    struct sprof_reference *kept =
        sprof_map_put(&references->by_target, &target, sizeof(target), &added);
    if (kept && (added || reference.is_call > kept->is_call))
        *kept = reference;
}

/* The length of a lea from %rip, or in a program at a fixed address of a move of a number into a
 * register. 0 for other code. */
static uint8_t find_load(const uint8_t *code, uint64_t addr, bool is_fixed, uint64_t *target)
{
    bool is_lea = (code[0] & 0xfb) == 0x48 && code[1] == 0x8d && (code[2] & 0xc7) == 0x05;
    bool is_long_move = code[0] == 0x48 && code[1] == 0xc7 && (code[2] & 0xf8) == 0xc0;
    if (!is_lea && !(is_fixed && (is_long_move || (code[0] & 0xf8) == 0xb8)))
        return 0;
    int32_t number;
    uint8_t length = is_lea || is_long_move ? LONGEST_LOAD : 1 + sizeof(number);
    memcpy(&number, code + length - sizeof(number), sizeof(number));
    *target = sprof_displace(is_lea ? addr + length : 0, number);
    return length;
}

static void scan_loads(struct sprof_references *references, struct sprof_text *text,
                       struct sprof_elf_range from, struct sprof_elf_range to)
{
    bool is_fixed = elf64_getehdr(sprof_image_elf(text->image))->e_type == ET_EXEC;
    for (uint64_t addr = from.start; addr < from.end;) {
        struct sprof_span code = sprof_text_at(text, addr);
        if (code.size < LONGEST_LOAD)
            return;
        size_t count = SPROF_MIN(code.size - LONGEST_LOAD + 1, from.end - addr);
        for (size_t i = 0; i < count; i++, addr++) {
            uint64_t target;
            uint8_t length = find_load(code.bytes + i, addr, is_fixed, &target);
            if (length > 0)
                note(references, to, target,
                     (struct sprof_reference){addr + length, length, false});
        }
    }
}

void sprof_references_scan(struct sprof_references *references, struct sprof_text *text,
                           struct sprof_elf_range to, uint64_t elf_addr)
{
    struct sprof_elf_range from = sprof_text_segment(text, elf_addr);
    if (to.start > from.start + MARGIN)
        from.start = to.start - MARGIN;
    if (to.end < from.end && from.end - to.end > MARGIN)
        from.end = to.end + MARGIN;
    bool added;
    references->by_target.value_size = sizeof(struct sprof_reference);
    if (from.end - from.start > MAX_RANGE_SIZE ||
        !sprof_map_put(&references->scanned, &to.start, sizeof(to.start), &added) || !added)
        return;
    for (uint64_t addr = from.start, callee; sprof_text_next_call(text, &addr, from.end, &callee);)
        note(references, to, callee,
             (struct sprof_reference){addr - 1 + CALL_SIZE, CALL_SIZE, true});
    scan_loads(references, text, from, to);
}

const struct sprof_reference *sprof_reference_to(const struct sprof_references *references,
                                                 uint64_t elf_addr)
{
    return sprof_map_find(&references->by_target, &elf_addr, sizeof(elf_addr));
}

void sprof_references_free(struct sprof_references *references)
{
    sprof_map_clear(&references->scanned);
    sprof_map_clear(&references->by_target);
}
