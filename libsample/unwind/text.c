#include "unwind/text.h"

enum {
    X86_CALL = 0xe8,
    X86_CALL_SIZE = 5,
    X86_SHORTEST_CALL = 2,
    TEXT_PAGE_SIZE = 1 << 11,
    PAGE_COUNT = 128,
    LONGEST_PLAIN_FORM = 8 /* without the prefixes that only lengthen it */
};

/* Each overlaps the next, so that no instruction is split. */
struct sprof_text_page {
    uint64_t start;
    size_t size;
    uint8_t bytes[TEXT_PAGE_SIZE + SPROF_LONGEST_INSTRUCTION];
};

void sprof_text_close(struct sprof_text *text)
{
    free(text->pages);
}

static bool find_segment(Elf *elf, uint64_t elf_addr, GElf_Phdr *segment)
{
    for (int i = 0; gelf_getphdr(elf, i, segment); i++) {
        if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X) &&
            elf_addr - segment->p_vaddr < segment->p_filesz)
            return true;
    }
    return false;
}

struct sprof_elf_range sprof_text_segment(struct sprof_text *text, uint64_t elf_addr)
{
    GElf_Phdr segment;
    if (!find_segment(sprof_image_elf(text->image), elf_addr, &segment))
        return (struct sprof_elf_range){0};
    return (struct sprof_elf_range){segment.p_vaddr, segment.p_vaddr + segment.p_filesz};
}

static struct sprof_span page_of(struct sprof_text *text, uint64_t elf_addr)
{
    GElf_Phdr segment;
    if (!text->pages)
        text->pages = calloc(PAGE_COUNT, sizeof(*text->pages));
    if (!text->pages || !find_segment(sprof_image_elf(text->image), elf_addr, &segment))
        return (struct sprof_span){0};
    uint64_t offset = (elf_addr - segment.p_vaddr) / TEXT_PAGE_SIZE * TEXT_PAGE_SIZE;
    uint64_t start = segment.p_vaddr + offset;
    struct sprof_text_page *page = &text->pages[start / TEXT_PAGE_SIZE % PAGE_COUNT];
    if (page->start != start || page->size == 0) {
        page->start = start;
        page->size = SPROF_MIN(segment.p_filesz - offset, sizeof(page->bytes));
        if (!sprof_image_read(text->image, segment.p_offset + offset, page->bytes, page->size))
            page->size = 0;
    }
    return (struct sprof_span){.start = start, .bytes = page->bytes, .size = page->size};
}

struct sprof_span sprof_text_at(struct sprof_text *text, uint64_t elf_addr)
{
    struct sprof_span *page = &text->last_page;
    if (elf_addr - page->start >= SPROF_MIN(page->size, TEXT_PAGE_SIZE))
        *page = page_of(text, elf_addr);
    uint64_t offset = elf_addr - page->start;
    if (offset >= page->size)
        return (struct sprof_span){0};
    return (struct sprof_span){
        .start = elf_addr, .bytes = page->bytes + offset, .size = page->size - offset};
}

bool sprof_text_copy(struct sprof_text *text, uint64_t elf_addr, void *bytes, size_t size)
{
    bool is_whole = true;
    for (size_t done = 0; done < size;) {
        struct sprof_span code = sprof_text_at(text, elf_addr + done);
        is_whole &= code.size > 0;
        if (code.size == 0)
            code = (struct sprof_span){.bytes = (const uint8_t *)"", .size = 1};
        size_t part = SPROF_MIN(code.size, size - done);
        memcpy((uint8_t *)bytes + done, code.bytes, part);
        done += part;
    }
    return is_whole;
}

bool sprof_text_decode(struct sprof_text *text, uint64_t elf_addr, struct sprof_effect *instruction)
{
    struct sprof_span code = sprof_text_at(text, elf_addr);
    return code.size > 0 && sprof_decode_instruction(code.bytes, code.size, elf_addr, instruction);
}

bool sprof_text_follows(struct sprof_text *text, uint64_t elf_addr, enum sprof_transfer flow,
                        unsigned least_length, struct sprof_effect *instruction)
{
    for (unsigned length = least_length; length <= LONGEST_PLAIN_FORM; length++) {
        if (sprof_text_decode(text, elf_addr - length, instruction) &&
            instruction->length == length && instruction->flow == flow)
            return true;
    }
    return false;
}

uint64_t sprof_text_callee(struct sprof_text *text, uint64_t return_addr)
{
    struct sprof_span code = sprof_text_at(text, return_addr - X86_CALL_SIZE);
    int32_t distance;
    if (SPROF_ELF_MACHINE != EM_X86_64 || code.size < X86_CALL_SIZE || code.bytes[0] != X86_CALL)
        return 0;
    memcpy(&distance, code.bytes + 1, sizeof(distance));
    return sprof_displace(return_addr, distance);
}

bool sprof_text_next_call(struct sprof_text *text, uint64_t *start, uint64_t end, uint64_t *callee)
{
    while (*start + X86_CALL_SIZE <= end) {
        struct sprof_span code = sprof_text_at(text, *start);
        if (code.size == 0)
            break;
        const uint8_t *call = memchr(code.bytes, X86_CALL, SPROF_MIN(code.size, end - *start));
        *start += call ? (size_t)(call - code.bytes) + 1 : code.size;
        uint64_t return_addr = *start - 1 + X86_CALL_SIZE;
        if (call && return_addr <= end && (*callee = sprof_text_callee(text, return_addr)))
            return true;
    }
    return false;
}

uint64_t sprof_text_find_call(struct sprof_text *text, uint64_t start, uint64_t end,
                              uint64_t callee)
{
    for (uint64_t found; sprof_text_next_call(text, &start, end, &found);) {
        if (found == callee)
            return start - 1 + X86_CALL_SIZE;
    }
    return 0;
}

bool sprof_text_follows_no_call(struct sprof_text *text, uint64_t elf_addr)
{
    uint32_t word;
    if (!sprof_text_copy(text, elf_addr - sizeof(word), &word, sizeof(word)))
        return false;
    /* BL, or BLR with or without authentication. */
    if (SPROF_HAS_LINK_REGISTER)
        return word >> 26 != 0x25 && (word & 0xfeff0000) != 0xd63f0000;
    struct sprof_effect call;
    return !sprof_text_callee(text, elf_addr) &&
           !sprof_text_follows(text, elf_addr, SPROF_TRANSFER_CALL, X86_SHORTEST_CALL, &call);
}
