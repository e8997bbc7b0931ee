#include "symbolize/raw_frames.h"

#include <dwarf.h>

#include "resolve/binary_state.h"
#include "resolve/guard.h"

/* In other languages, only the symbol table may have a function's full name. */
static bool links_by_source_name(int language)
{
    return language == DW_LANG_C89 || language == DW_LANG_C || language == DW_LANG_C99 ||
           language == DW_LANG_C11 || language == DW_LANG_Mips_Assembler;
}

static const char *name_of(struct sprof_binary *binary, const struct sprof_unit *unit,
                           struct sprof_dwarf_scope *scope, uint64_t address)
{
    if (!scope->raw_name)
        scope->raw_name = sprof_die_linkage_name(&scope->die);
    if (scope->raw_name)
        return scope->raw_name;
    if (scope->outer == SPROF_NO_ID && !links_by_source_name(unit->language)) {
        const struct sprof_symbol *symbol = sprof_binary_symbol(binary, address);
        if (symbol && symbol->listed.name)
            return symbol->listed.name;
    }
    scope->raw_name = sprof_die_name(&scope->die);
    return scope->raw_name;
}

static uint32_t frames_in_unit(struct sprof_binary *binary, struct sprof_unit *unit,
                               uint64_t address, struct sprof_raw_frame *frames)
{
    struct sprof_units *units = &binary->units;
    const struct sprof_scope_list *code = &sprof_unit_scopes(units, unit)->code;
    struct sprof_raw_frame *frame = frames;
    frame->at = sprof_unit_line(units, unit, address);
    for (struct sprof_dwarf_scope *scope = sprof_scope_at(code, address); scope;
         scope = sprof_scope_outer(code, scope)) {
        frame->function = name_of(binary, unit, scope, address);
        if (scope->outer == SPROF_NO_ID)
            break;
        if (frame < frames + SPROF_MAX_INLINE_FRAMES - 1)
            frame++;
        frame->at = sprof_units_call_line(units, &scope->die);
        /* addr2line repeats the innermost line's. */
        frame->at.discriminator = frames->at.discriminator;
    }
    return (uint32_t)(frame - frames) + 1;
}

struct lookup {
    struct sprof_binary *binary;
    uint64_t elf_addr;
    struct sprof_raw_frame *frames;
    uint32_t count;
};

static void look_up(void *context)
{
    struct lookup *lookup = context;
    struct sprof_unit *unit = sprof_unit_at(&lookup->binary->units, lookup->elf_addr);
    if (unit)
        lookup->count = frames_in_unit(lookup->binary, unit, lookup->elf_addr, lookup->frames);
}

uint32_t sprof_raw_frames(struct sprof_binary *binary, uint64_t elf_addr,
                          struct sprof_raw_frame frames[SPROF_MAX_INLINE_FRAMES])
{
    struct sprof_units *units = &binary->units;
    units->path_form = SPROF_PATH_RAW;
    frames[0] = (struct sprof_raw_frame){0};
    struct lookup lookup = {binary, elf_addr, frames, 1};
    bool is_done = sprof_run_guarded(&binary->condition.findings, look_up, &lookup);
    units->path_form = SPROF_PATH_TIDY;
    if (!is_done)
        return 0;
    uint32_t count = lookup.count;

    struct sprof_raw_frame *real = &frames[count - 1];
    const struct sprof_symbol *symbol =
        real->function ? NULL : sprof_binary_symbol(binary, elf_addr);
    if (symbol) {
        real->function = symbol->listed.name;
        if (!real->at.file)
            real->at.file = symbol->listed.file;
    }
    return frames->function || frames->at.file || count > 1 ? count : 0;
}
