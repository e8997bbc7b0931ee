#include "unwind/entries.h"

#include "support/elf_file.h"

enum {
    FUNCTION_ALIGNMENT = 16,
    SEARCH_REACH = 1 << 13,
    MAX_UNNAMED_SIZE = 1 << 15,
    RUN_UP = 64,
    LONG_JUMP = 5,
    X86_ESCAPE = 0x0f,
    X86_NOP = 0x90,
    X86_RET = 0xc3,
    X86_INT3 = 0xcc,
    X86_CALL = 0xe8,
    X86_JMP = 0xe9,
    X86_SHORT_JMP = 0xeb,
    X86_INDIRECT = 0xff
};

static int compare_entries(const void *a, const void *b)
{
    const struct sprof_named_entry *first = a;
    const struct sprof_named_entry *second = b;
    return first->start != second->start ? SPROF_COMPARE(first->start, second->start)
                                         : SPROF_COMPARE(first->size, second->size);
}

/* Assembly often leaves out .type. A function's cold part is entered with its frame in place. */
static bool names_entry(const GElf_Sym *symbol, const char *name)
{
    int type = GELF_ST_TYPE(symbol->st_info);
    bool is_global_label = type == STT_NOTYPE && GELF_ST_BIND(symbol->st_info) != STB_LOCAL;
    return (type == STT_FUNC || type == STT_GNU_IFUNC || is_global_label) &&
           !strstr(name, ".cold") && !strstr(name, ".__part.");
}

static void read_symbols(struct sprof_entries *entries, Elf *elf)
{
    entries->has_read_symbols = true;
    struct sprof_elf_symbols symbols = sprof_elf_symbols_of(elf);
    GElf_Sym symbol;
    for (const char *name; (name = sprof_elf_next_symbol(&symbols, &symbol)) != NULL;) {
        if (names_entry(&symbol, name) &&
            !sprof_vec_push(&entries->named,
                            (struct sprof_named_entry){symbol.st_value, symbol.st_size}))
            break;
    }
    sprof_vec_sort(&entries->named, compare_entries);
}

static bool is_new(struct sprof_entries *entries, uint64_t start)
{
    bool added;
    return sprof_map_put(&entries->tried, &start, sizeof(start), &added) && added;
}

/* Narrows the search to the room between symbols. Without a size, a symbol does not tell where its
 * function ends, and so proves no more than padding does. */
static bool find_named(struct sprof_entries *entries, struct sprof_entry_search *search,
                       struct sprof_function_start *entry)
{
    size_t rank = sprof_vec_count_up_to(&entries->named, start, search->elf_addr);
    if (rank < entries->named.count)
        search->ceiling = SPROF_MIN(search->ceiling, entries->named.items[rank].start);
    if (rank == 0 || entries->named.items[rank - 1].start < search->floor)
        return false;
    struct sprof_named_entry named = entries->named.items[rank - 1];
    search->floor = named.start + SPROF_MAX(named.size, 1);
    if (named.size > 0) {
        *entry = (struct sprof_function_start){named.start, search->floor, SPROF_START_NAMED};
        return search->elf_addr < entry->end;
    }
    *entry = (struct sprof_function_start){
        named.start, SPROF_MIN(search->ceiling, named.start + MAX_UNNAMED_SIZE),
        SPROF_START_PADDED};
    return true;
}

/* Functions are aligned, or else packed against the return or the last jump of the one before. */
static bool may_be_entry(struct sprof_text *text, uint64_t elf_addr, bool is_padded)
{
    if (elf_addr % FUNCTION_ALIGNMENT == 0 || is_padded)
        return elf_addr % FUNCTION_ALIGNMENT == 0;
    struct sprof_span before = sprof_text_at(text, elf_addr - LONG_JUMP);
    const uint8_t *end = before.size > LONG_JUMP ? before.bytes + LONG_JUMP : NULL;
    if (!end || end[-1] == X86_RET)
        return end;
    struct sprof_effect first;
    return (end[-2] == X86_SHORT_JMP || end[-LONG_JUMP] == X86_JMP) &&
           sprof_text_decode(text, elf_addr, &first) && first.flow != SPROF_TRANSFER_PADDING;
}

/* Decoding that starts inside an instruction soon falls into step. */
static bool find_previous(struct sprof_text *text, uint64_t elf_addr, uint64_t floor,
                          struct sprof_effect *previous)
{
    uint64_t addr = SPROF_MAX(floor, elf_addr - SPROF_MIN(elf_addr, RUN_UP));
    bool is_decoded = false;
    while (addr < elf_addr) {
        is_decoded = sprof_text_decode(text, addr, previous);
        addr += is_decoded ? previous->length : 1;
    }
    return is_decoded && addr == elf_addr;
}

/* Spares most addresses the decoding: how no-ops, traps, returns, jumps and calls end. */
static bool may_end_function(const uint8_t *end)
{
    return end[-1] == 0 || end[-1] == X86_NOP || end[-1] == X86_INT3 || end[-1] == X86_RET ||
           end[-2] == X86_SHORT_JMP || end[-2] == X86_INDIRECT || end[-2] == X86_ESCAPE ||
           end[-3] == X86_INDIRECT || end[-4] == X86_INDIRECT || end[-LONG_JUMP] == X86_CALL ||
           end[-LONG_JUMP] == X86_JMP;
}

static bool is_start_of_text(const struct sprof_text *text, uint64_t elf_addr)
{
    const Elf64_Shdr *header =
        elf64_getshdr(sprof_elf_section(sprof_image_elf(text->image), ".text"));
    return header && header->sh_addr == elf_addr;
}

/* False inside an instruction, and where the code before runs on into the address. */
static bool classify(struct sprof_text *text, uint64_t elf_addr, uint64_t floor,
                     enum sprof_start_kind *kind)
{
    *kind = SPROF_START_POSSIBLE;
    struct sprof_span before = sprof_text_at(text, elf_addr - LONG_JUMP);
    if (before.size <= LONG_JUMP || elf_addr == floor)
        return true;
    /* Linkers fill the room between sections with zeros. */
    if (elf_addr % FUNCTION_ALIGNMENT == 0 && memcmp(before.bytes, "\0\0\0\0\0", LONG_JUMP) == 0 &&
        is_start_of_text(text, elf_addr))
        return true;
    struct sprof_effect previous;
    /* The floor may lie just past the start of the code before. */
    if (!may_end_function(before.bytes + LONG_JUMP) ||
        !(find_previous(text, elf_addr, floor, &previous) ||
          (elf_addr - floor < RUN_UP && find_previous(text, elf_addr, floor - 1, &previous))))
        return false;
    if (previous.flow == SPROF_TRANSFER_PADDING ||
        (previous.length == 1 && before.bytes[LONG_JUMP - 1] == X86_INT3))
        *kind = SPROF_START_PADDED;
    return previous.flow != SPROF_TRANSFER_NEXT && previous.flow != SPROF_TRANSFER_BRANCH;
}

/* Code that is built for size has no padding, and only what refers to a function marks its start.
 */
static void weigh_reference(struct sprof_text *text, const struct sprof_reference *reference,
                            enum sprof_start_kind *kind)
{
    struct sprof_effect instruction;
    uint64_t floor = sprof_text_segment(text, reference->end - 1).start;
    if (find_previous(text, reference->end, floor, &instruction) &&
        instruction.length == reference->length)
        *kind = instruction.flow == SPROF_TRANSFER_CALL ? SPROF_START_CALLED : SPROF_START_LOADED;
}

bool sprof_next_entry(struct sprof_entries *entries, struct sprof_text *text,
                      struct sprof_entry_search *search, struct sprof_function_start *entry)
{
    if (search->next == 0) {
        if (!entries->has_read_symbols)
            read_symbols(entries, sprof_image_elf(text->image));
        search->next = search->elf_addr + 1;
        const struct sprof_elf_range gap = {search->floor, search->ceiling};
        bool is_named = find_named(entries, search, entry);
        if (search->may_guess && !search->is_padded && search->floor <= search->elf_addr)
            sprof_references_scan(&entries->references, text, gap, search->elf_addr);
        if (is_named && is_new(entries, entry->start))
            return true;
    }
    while (search->may_guess && search->next > SPROF_MAX(search->floor, 1) &&
           search->elf_addr + 1 - search->next < SEARCH_REACH) {
        uint64_t start = --search->next;
        const struct sprof_reference *reference = sprof_reference_to(&entries->references, start);
        if (!(reference || may_be_entry(text, start, search->is_padded)) ||
            !is_new(entries, start) || !classify(text, start, search->floor, &entry->kind))
            continue;
        if (reference)
            weigh_reference(text, reference, &entry->kind);
        entry->start = start;
        entry->end = SPROF_MIN(search->ceiling, start + MAX_UNNAMED_SIZE);
        return true;
    }
    return false;
}

void sprof_entries_free(struct sprof_entries *entries)
{
    sprof_vec_free(&entries->named);
    sprof_map_clear(&entries->tried);
    sprof_references_free(&entries->references);
}
