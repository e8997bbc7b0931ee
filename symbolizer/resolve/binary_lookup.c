/* What a binary says of one address. */
#include <dwarf.h>

#include "resolve/binary_state.h"
#include "resolve/cfi.h"
#include "resolve/guard.h"
#include "resolve/shared_code.h"
#include "resolve/sizeless.h"

static const struct sprof_range *cfi_bounds(struct sprof_binary *binary, uint64_t address)
{
    if (!binary->has_bounds && binary->file.elf)
        sprof_allocated(
            &binary->condition.findings,
            sprof_read_function_bounds(&binary->file, &binary->debug_file, &binary->bounds));
    binary->has_bounds = true;
    return sprof_ranges_find(&binary->bounds, address);
}

/* For code that has neither a sized symbol nor CFI. */
static struct sprof_symbol *sizeless_symbol(struct sprof_binary *binary, uint64_t address)
{
    if (cfi_bounds(binary, address))
        return NULL;
    if (!binary->has_sizeless) {
        bool is_apart = sprof_object_section_of_type(&binary->debug_file, SHT_SYMTAB);
        sprof_read_sizeless(&binary->sizeless, is_apart ? &binary->debug_file : &binary->file,
                            &binary->bounds, &binary->condition.findings);
    }
    binary->has_sizeless = true;
    return sprof_symbols_find(&binary->sizeless, address);
}

bool sprof_binary_bounds(struct sprof_binary *binary, uint64_t elf_addr, struct sprof_range *bounds)
{
    if (sprof_packed_bounds(&binary->packed, elf_addr, bounds))
        return true;
    const struct sprof_symbol *symbol = sprof_symbols_find(&binary->symbols, elf_addr);
    if (!symbol || symbol->size == 0)
        symbol = sizeless_symbol(binary, elf_addr);
    if (symbol) {
        *bounds = (struct sprof_range){.start = symbol->start, .end = symbol->start + symbol->size};
        return true;
    }
    const struct sprof_range *found = cfi_bounds(binary, elf_addr);
    if (!found)
        return false;
    *bounds = *found;
    /* The CFI of a signal trampoline starts a byte early, in the middle of an instruction. */
    symbol = sprof_symbols_find(&binary->symbols, found->start + 1);
    if (symbol && symbol->start == found->start + 1)
        bounds->start++;
    return true;
}

/* By CFI, or else the address itself. */
static uint64_t function_start(struct sprof_binary *binary, uint64_t address)
{
    const struct sprof_range *bounds = cfi_bounds(binary, address);
    return bounds ? bounds->start : address;
}

static struct sprof_function *function_of_symbol(struct sprof_binary *binary,
                                                 struct sprof_symbol *symbol)
{
    if (!symbol->function) {
        struct sprof_description description = {
            .name = symbol->name,
            .scope = sprof_symbols_scope(&binary->symbols, symbol, &binary->condition.findings)};
        symbol->function = sprof_functions_add_symbol(&binary->functions, description,
                                                      symbol->is_stub ? "@plt" : "");
    }
    return symbol->function;
}

struct sprof_symbol *sprof_binary_symbol(struct sprof_binary *binary, uint64_t elf_addr)
{
    struct sprof_symbol *symbol = sprof_symbols_find(&binary->symbols, elf_addr);
    if (symbol)
        return symbol;
    /* CFI supplies the end of a symbol that has no size, or else what follows it does. */
    struct sprof_symbol *sizeless = sizeless_symbol(binary, elf_addr);
    uint64_t start = sizeless ? sizeless->start : function_start(binary, elf_addr);
    symbol = sprof_symbols_find(&binary->symbols, start);
    return symbol && symbol->start == start && symbol->size == 0 ? symbol : sizeless;
}

static struct sprof_function *function_without_dwarf(struct sprof_binary *binary, uint64_t address)
{
    struct sprof_symbol *symbol = sprof_binary_symbol(binary, address);
    if (symbol)
        return function_of_symbol(binary, symbol);
    return sprof_functions_add_unnamed(&binary->functions, sprof_module_name(&binary->module),
                                       function_start(binary, address));
}

/* Leaves `*frame` as the real function's, whose `function` stays NULL if DWARF has no name. */
static uint32_t find_inlined(struct sprof_binary *binary, struct sprof_unit *unit, uint64_t address,
                             struct sprof_frame *inlined, struct sprof_frame *frame)
{
    /* Assemblers describe every alias as a function; the symbol table chooses better. */
    if (unit->language == DW_LANG_Mips_Assembler)
        return 0;
    uint32_t count = 0;
    const struct sprof_scope_list *code = &sprof_unit_scopes(&binary->units, unit)->code;
    for (struct sprof_dwarf_scope *scope = sprof_scope_at(code, address); scope;
         scope = sprof_scope_outer(code, scope)) {
        sprof_describe_scope(&binary->describer, scope);
        frame->function = scope->function;
        if (scope->outer == SPROF_NO_ID)
            break;
        if (frame->function && count < SPROF_MAX_INLINE_FRAMES - 1)
            inlined[count++] = *frame;
        *frame = (struct sprof_frame){.file = scope->call_file, .line = scope->call_line};
    }
    return count;
}

static struct sprof_function *mark_if_shared(struct sprof_binary *binary, uint64_t address,
                                             struct sprof_function *function)
{
    struct sprof_symbol *symbol = sprof_symbols_find(&binary->symbols, address);
    if (!symbol || !function)
        return function;
    if (symbol->unmarked != function) {
        symbol->unmarked = function;
        symbol->marked =
            sprof_mark_shared_code(&binary->functions, function, &binary->symbols, symbol);
    }
    return symbol->marked;
}

struct lookup {
    struct sprof_binary *binary;
    uint64_t elf_addr;
    struct sprof_frame *frames;
    uint32_t count;
};

static void look_up(void *context)
{
    struct lookup *lookup = context;
    struct sprof_binary *binary = lookup->binary;
    struct sprof_frame frame = {0};
    struct sprof_unit *unit = sprof_unit_at(&binary->units, lookup->elf_addr);
    if (unit) {
        struct sprof_source_line at = sprof_unit_line(&binary->units, unit, lookup->elf_addr);
        frame = (struct sprof_frame){.file = at.file, .line = at.line};
        lookup->count = find_inlined(binary, unit, lookup->elf_addr, lookup->frames, &frame);
    }
    if (!frame.function)
        frame.function = function_without_dwarf(binary, lookup->elf_addr);
    frame.function =
        mark_if_shared(binary, lookup->elf_addr, (struct sprof_function *)frame.function);
    sprof_allocated(&binary->condition.findings, frame.function);
    lookup->frames[lookup->count++] = frame;
}

bool sprof_binary_visit_digests(const struct sprof_binary *binary, sprof_digest_visitor *visit,
                                void *context)
{
    for (size_t i = 0; i < sprof_map_count(&binary->units.opened); i++) {
        const struct sprof_unit *unit = sprof_map_at(&binary->units.opened, i);
        for (size_t at = 0; at < unit->header.files.count; at++) {
            const struct sprof_source_file *file = &unit->header.files.items[at];
            if (file->path && file->md5 && !visit(context, file->path, file->md5))
                return false;
        }
    }
    return true;
}

uint32_t sprof_binary_resolve(struct sprof_binary *binary, uint64_t elf_addr,
                              struct sprof_frame frames[SPROF_MAX_INLINE_FRAMES])
{
    struct sprof_findings *findings = &binary->condition.findings;
    struct lookup lookup = {
        binary, elf_addr, frames,
        sprof_packed_resolve(&binary->packed, elf_addr, &binary->functions, frames, findings)};
    return lookup.count > 0 || sprof_run_guarded(findings, look_up, &lookup) ? lookup.count : 0;
}
