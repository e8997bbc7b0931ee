#include "unwind/table.h"

#include "support/elf_file.h"
#include "unwind/cfi.h"
#include "unwind/debug_frame.h"
#include "unwind/entries.h"
#include "unwind/go.h"
#include "unwind/prologues.h"
#include "unwind/python.h"
#include "unwind/repair.h"
#include "unwind/roots.h"
#include "unwind/v8.h"

/* Rows are kept by block of code, so that adding one moves few others. */
enum {
    BLOCK_SIZE = 1 << 13,
    /* Nothing says where the last function with CFI ends. */
    FUNCTION_REACH = 1 << 17
};

#define MAX_FILE_OFFSET (UINT64_C(1) << 34)

/* A run of addresses with one rule, as offsets in its block. */
struct row {
    uint16_t start;
    uint16_t end;
    const struct sprof_rule *rule;
};

struct block {
    SPROF_VEC(struct row) rows; /* sorted, and disjoint */
};

static const char *const plt_names[] = {".plt", ".plt.got", ".plt.sec", ".iplt"};

struct sprof_unwind_table {
    const struct sprof_image *image;
    SPROF_VEC(struct block) blocks;
    struct sprof_map rules;           /* a set: most functions share a few rules */
    struct sprof_map follows_no_call; /* from an address to a bool */
    struct sprof_map frame_sizes;     /* by ELF address */
    bool has_sought_python;
    struct sprof_elf_range python_loop;
    Dwarf_CFI *cfi;
    struct sprof_eh_frame eh_frame;
    struct sprof_elf_range plts[SPROF_COUNT_OF(plt_names)];
    bool holds_libc;
    bool has_opened_debug_frame;
    bool has_found_roots;
    struct sprof_debug_frame debug_frame;
    struct sprof_roots roots;
    struct sprof_go_table go;
    struct sprof_v8_search v8;
    struct sprof_prologue_survey prologues;
    struct sprof_text text;
    struct sprof_entries entries;
};

static void free_table(void *context)
{
    struct sprof_unwind_table *table = context;
    for (size_t i = 0; i < table->blocks.count; i++)
        sprof_vec_free(&table->blocks.items[i].rows);
    sprof_vec_free(&table->blocks);
    sprof_map_clear(&table->rules);
    sprof_map_clear(&table->follows_no_call);
    sprof_map_clear(&table->frame_sizes);
    dwarf_cfi_end(table->cfi);
    sprof_eh_frame_close(&table->eh_frame);
    sprof_debug_frame_close(&table->debug_frame);
    sprof_text_close(&table->text);
    sprof_entries_free(&table->entries);
    free(table);
}

static struct sprof_unwind_table *new_table(const struct sprof_image *image)
{
    Elf *elf = sprof_image_elf(image);
    const Elf64_Ehdr *header = elf64_getehdr(elf);
    if (!header || header->e_machine != SPROF_ELF_MACHINE ||
        header->e_ident[EI_DATA] != ELFDATA2LSB)
        return NULL;
    struct sprof_unwind_table *table = calloc(1, sizeof(*table));
    if (!table)
        return NULL;
    table->image = image;
    table->follows_no_call = SPROF_MAP_OF(bool);
    table->frame_sizes = SPROF_MAP_OF(uint32_t);
    table->cfi = dwarf_getcfi_elf(elf);
    table->eh_frame = sprof_eh_frame_open(elf);
    table->text = (struct sprof_text){.image = image};
    table->go = sprof_go_table_of(elf);
    table->holds_libc = sprof_image_holds_libc(image);
    for (size_t i = 0; i < SPROF_COUNT_OF(plt_names); i++) {
        const Elf64_Shdr *plt = elf64_getshdr(sprof_elf_section(elf, plt_names[i]));
        if (plt)
            table->plts[i] = (struct sprof_elf_range){plt->sh_addr, plt->sh_addr + plt->sh_size};
    }
    return table;
}

struct sprof_unwind_table *sprof_unwind_table_of(struct sprof_image *image)
{
    if (!image->unwind_table) {
        image->unwind_table = new_table(image);
        image->free_unwind_table = image->unwind_table ? free_table : NULL;
    }
    return image->unwind_table;
}

struct sprof_elf_range sprof_unwind_table_python_loop(struct sprof_unwind_table *table)
{
    if (!table->has_sought_python)
        table->python_loop = sprof_find_python_loop(sprof_image_elf(table->image));
    table->has_sought_python = true;
    return table->python_loop;
}

static bool find_stub_place(const struct sprof_unwind_table *table, uint64_t elf_addr,
                            enum sprof_stub_place *place)
{
    *place = SPROF_IN_PLT;
    for (size_t i = 0; i < SPROF_COUNT_OF(table->plts); i++) {
        if (elf_addr >= table->plts[i].start && elf_addr < table->plts[i].end)
            return true;
    }
    *place = SPROF_IN_LIBC;
    return table->holds_libc || table->image->module.kind == SPROF_MODULE_VDSO;
}

static void recognise_stub(const struct sprof_unwind_table *table, uint64_t elf_addr,
                           uint64_t file_offset, struct sprof_rule *rule)
{
    enum sprof_stub_place place;
    if (!find_stub_place(table, elf_addr, &place))
        return;
    const Elf_Data *code = elf_getdata_rawchunk(sprof_image_elf(table->image),
                                                (int64_t)(file_offset - SPROF_STUB_REACH),
                                                (size_t)2 * SPROF_STUB_REACH, ELF_T_BYTE);
    if (code)
        *rule =
            sprof_arch_stub_rule(place, (const uint8_t *)code->d_buf + SPROF_STUB_REACH, elf_addr);
}

static Dwarf_CFI *debug_frame_cfi(struct sprof_unwind_table *table)
{
    if (!table->has_opened_debug_frame)
        table->debug_frame = sprof_debug_frame_of(table->image);
    table->has_opened_debug_frame = true;
    return table->debug_frame.cfi;
}

/* libunwind takes the first step under each new rule. Asking it again wherever the same rule turns
 * up would double the cost of unwinding a short recording. */
static bool is_confirmed(const struct sprof_unwind_table *table, struct unw_addr_space *remote,
                         uint64_t elf_addr, const struct sprof_rule *rule)
{
    return sprof_map_find(&table->rules, rule, sizeof(*rule)) ||
           !sprof_remote_disputes(remote, &table->eh_frame, elf_addr, rule);
}

static size_t first_row_ending_after(const struct block *block, uint64_t offset)
{
    size_t low = 0;
    for (size_t high = block->rows.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (block->rows.items[middle].end <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void add_row(struct sprof_unwind_table *table, uint64_t file_offset, uint64_t length,
                    const struct sprof_rule *rule)
{
    size_t number = file_offset / BLOCK_SIZE;
    if (file_offset >= MAX_FILE_OFFSET ||
        (number >= table->blocks.count && !sprof_vec_resize(&table->blocks, number + 1)))
        return;
    struct block *block = &table->blocks.items[number];
    if (!sprof_vec_reserve(&block->rows, block->rows.count + 1))
        return;
    uint16_t start = file_offset % BLOCK_SIZE;
    uint16_t end = (uint16_t)(start + SPROF_MIN(length, (uint64_t)BLOCK_SIZE - start));
    size_t index = first_row_ending_after(block, start);
    struct row *next = &block->rows.items[index];
    if (index < block->rows.count && end >= next->start) {
        end = next->start;
        if (next->rule == rule) {
            next->start = start;
            return;
        }
    }
    memmove(next + 1, next, (block->rows.count++ - index) * sizeof(*next));
    *next = (struct row){start, end, rule};
}

static inline const struct sprof_rule *find_rule(const struct sprof_unwind_table *table,
                                                 uint64_t file_offset)
{
    if (file_offset / BLOCK_SIZE >= table->blocks.count)
        return NULL;
    const struct block *block = &table->blocks.items[file_offset / BLOCK_SIZE];
    uint64_t offset = file_offset % BLOCK_SIZE;
    size_t index = first_row_ending_after(block, offset);
    bool is_in_row = index < block->rows.count && block->rows.items[index].start <= offset;
    return is_in_row ? block->rows.items[index].rule : NULL;
}

/* NULL when memory runs out. */
static const struct sprof_rule *keep_rule(struct sprof_unwind_table *table, uint64_t file_offset,
                                          uint64_t length, const struct sprof_rule *rule)
{
    const void *entry = sprof_map_put(&table->rules, rule, sizeof(*rule), NULL);
    if (!entry)
        return NULL;
    if (!find_rule(table, file_offset))
        add_row(table, file_offset, length, sprof_map_key(entry));
    return sprof_map_key(entry);
}

static bool has_cfi(Dwarf_CFI *cfi, uint64_t elf_addr)
{
    Dwarf_Frame *frame;
    if (!cfi || dwarf_cfi_addrframe(cfi, elf_addr, &frame) != 0)
        return false;
    free(frame);
    return true;
}

static struct sprof_elf_range between_descriptions(const struct sprof_unwind_table *table,
                                                   uint64_t elf_addr)
{
    const struct sprof_eh_frame *eh_frame = &table->eh_frame;
    size_t rank = sprof_eh_frame_rank(eh_frame, elf_addr);
    return (struct sprof_elf_range){
        rank > 0 ? sprof_eh_frame_function(eh_frame, rank - 1) : 0,
        rank < eh_frame->index_count ? sprof_eh_frame_function(eh_frame, rank) : UINT64_MAX};
}

struct derivation {
    struct sprof_unwind_table *table;
    uint64_t to_file_offset;
};

static void keep_derived_rule(void *context, uint64_t elf_addr, uint64_t length,
                              const struct sprof_rule *rule)
{
    const struct derivation *derivation = context;
    uint64_t offset = elf_addr + derivation->to_file_offset;
    while (length > 0) {
        uint64_t part = SPROF_MIN(length, BLOCK_SIZE - offset % BLOCK_SIZE);
        keep_rule(derivation->table, offset, part, rule);
        offset += part;
        length -= part;
    }
}

/* Replaces the rule if the instructions prove one. Those of the whole function are kept, so each
 * is read only once. */
static void derive_rule(struct sprof_unwind_table *table, uint64_t elf_addr, uint64_t file_offset,
                        bool may_guess, struct sprof_rule *rule)
{
    struct derivation derivation = {table, file_offset - elf_addr};
    struct sprof_elf_range gap = between_descriptions(table, elf_addr);
    struct sprof_entry_search search = {elf_addr, gap.start + 1, gap.end, 0, may_guess, false};
    /* Else each miss among V8's builtins, which few paths return from, costs milliseconds. */
    if (may_guess && table->prologues.keeps_frame_pointers && table->prologues.pads_with_int3) {
        struct sprof_elf_range room =
            sprof_between_int3_padding(&table->text, elf_addr, BLOCK_SIZE);
        search.floor = SPROF_MAX(search.floor, room.start - 1);
        search.ceiling = SPROF_MIN(search.ceiling, room.end);
        search.is_padded = true;
    }
    struct sprof_function_start entry;
    while (sprof_next_entry(&table->entries, &table->text, &search, &entry) &&
           !has_cfi(table->cfi, entry.start)) {
        sprof_follow_flow(&table->text, entry,
                          (struct sprof_rule_sink){keep_derived_rule, &derivation});
        const struct sprof_rule *found = find_rule(table, file_offset);
        if (found) {
            *rule = *found;
            return;
        }
    }
}

/* False outside the file's code. */
static bool work_out_rule(struct sprof_unwind_table *table, struct unw_addr_space *remote,
                          uint64_t file_offset, struct sprof_rule *rule, uint64_t *length)
{
    uint64_t elf_addr;
    if (!sprof_elf_addr_of_offset(sprof_image_elf(table->image), file_offset, &elf_addr))
        return false;
    if (sprof_cfi_rule(table->cfi, elf_addr, rule, length)) {
        if (rule->kind == SPROF_RULE_OFFSETS && !is_confirmed(table, remote, elf_addr, rule))
            *rule = (struct sprof_rule){.kind = SPROF_RULE_LIBUNWIND};
        if (table->holds_libc)
            sprof_repair_resolver_rule(table->cfi, &table->eh_frame, elf_addr, *length, rule);
        return true;
    }
    if (sprof_go_rule(&table->go, elf_addr, rule, length))
        return true;
    if (sprof_cfi_rule(debug_frame_cfi(table), elf_addr, rule, length)) {
        /* Free Pascal's rows leave out pushes and epilogues. */
        if (table->debug_frame.is_pascal && SPROF_ELF_MACHINE == EM_X86_64) {
            *rule = (struct sprof_rule){.kind = SPROF_RULE_NO_CFI};
            derive_rule(table, elf_addr, file_offset, true, rule);
            *length = 1;
        }
        if (rule->kind == SPROF_RULE_LIBUNWIND)
            rule->kind = SPROF_RULE_UNUSABLE;
        return true;
    }
    *rule = (struct sprof_rule){.kind = SPROF_RULE_NO_CFI};
    *length = 1;
    if (sprof_is_v8_builtin(&table->v8, sprof_image_elf(table->image), &table->eh_frame,
                            elf_addr)) {
        *rule = sprof_v8_builtin_rule(&table->text, elf_addr);
        return true;
    }
    recognise_stub(table, elf_addr, file_offset, rule);
    if (rule->kind == SPROF_RULE_NO_CFI && table->image->module.kind == SPROF_MODULE_VDSO)
        sprof_repair_vdso_rule(sprof_image_elf(table->image), elf_addr, rule, length);
    if (rule->kind != SPROF_RULE_NO_CFI || SPROF_ELF_MACHINE != EM_X86_64)
        return true;
    /* Seeking entries costs too much in a program of Chromium's size, where prologues will do. */
    sprof_prologue_rule(&table->prologues, &table->text, elf_addr, rule);
    bool may_guess = rule->kind == SPROF_RULE_NO_CFI && !rule->keeps_frame_pointer;
    derive_rule(table, elf_addr, file_offset, may_guess, rule);
    return true;
}

const struct sprof_rule *sprof_unwind_table_rule(struct sprof_unwind_table *table,
                                                 struct unw_addr_space *remote,
                                                 uint64_t file_offset)
{
    static const struct sprof_rule no_cfi = {.kind = SPROF_RULE_NO_CFI};
    const struct sprof_rule *known = find_rule(table, file_offset);
    if (known)
        return known;
    struct sprof_rule rule;
    uint64_t length;
    if (work_out_rule(table, remote, file_offset, &rule, &length))
        known = keep_rule(table, file_offset, length, &rule);
    return known ? known : &no_cfi;
}

struct sprof_text *sprof_unwind_table_text(struct sprof_unwind_table *table)
{
    return &table->text;
}

bool sprof_unwind_table_follows_no_call(struct sprof_unwind_table *table, uint64_t elf_addr)
{
    bool added;
    bool *known = sprof_map_put(&table->follows_no_call, &elf_addr, sizeof(elf_addr), &added);
    if (known && added)
        *known = sprof_text_follows_no_call(&table->text, elf_addr);
    return known && *known;
}

struct sprof_elf_range sprof_unwind_table_function(struct sprof_unwind_table *table,
                                                   uint64_t elf_addr)
{
    struct sprof_go_function function;
    if (sprof_go_function_at(&table->go, elf_addr, &function))
        return (struct sprof_elf_range){function.start, function.end};
    struct sprof_elf_range range = between_descriptions(table, elf_addr);
    return range.start && has_cfi(table->cfi, elf_addr) ? range : (struct sprof_elf_range){0};
}

uint32_t sprof_unwind_table_frame_size(struct sprof_unwind_table *table, uint64_t elf_addr,
                                       const struct sprof_rule *rule)
{
    bool is_new;
    uint32_t *size = sprof_map_put(&table->frame_sizes, &elf_addr, sizeof(elf_addr), &is_new);
    if (!size || !is_new)
        return size ? *size : 0;
    struct sprof_elf_range function = sprof_unwind_table_function(table, elf_addr);
    struct sprof_function_start entry = {
        function.start, SPROF_MIN(function.end, elf_addr + FUNCTION_REACH), SPROF_START_NAMED};
    struct sprof_frame_state state;
    if (sprof_flow_state_at(&table->text, entry, elf_addr, &state) &&
        sprof_value_is_address(state.value[SPROF_REG_SP]) && rule->cfa_register < SPROF_REG_PC &&
        state.value[rule->cfa_register] == -rule->cfa_offset)
        *size = (uint32_t)-state.value[SPROF_REG_SP];
    return *size;
}

const struct sprof_go_table *sprof_unwind_table_go(const struct sprof_unwind_table *table)
{
    return &table->go;
}

const struct sprof_eh_frame *sprof_unwind_table_eh_frame(const struct sprof_unwind_table *table)
{
    return &table->eh_frame;
}

bool sprof_unwind_table_is_root(struct sprof_unwind_table *table, uint64_t elf_addr)
{
    if (table->holds_libc && !table->has_found_roots)
        table->roots = sprof_roots_find(table->image, &table->eh_frame);
    table->has_found_roots = true;
    return sprof_roots_contain(&table->roots, elf_addr);
}
