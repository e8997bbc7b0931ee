/* A recording keeps no run-time addresses, so each file gets a made-up place of its own. Processes
 * and runs then add up, wherever they had it loaded. */
#include <inttypes.h>
#include <string.h>

#include "export/perf_script.h"
#include "load/load.h"
#include "support/text.h"

/* Between user and kernel addresses, which code without a file keeps. */
#define FIRST_BASE (UINT64_C(1) << 60)
#define ROOM_FOR_FILE (UINT64_C(1) << 40)
#define PAGE_BYTES UINT64_C(4096)

struct placement {
    uint64_t base;
    bool is_used; /* by the history, with the binary at hand */
    uint64_t lowest_offset;
    uint64_t highest_offset;
};

struct writer {
    const struct sprof_history *history;
    const struct sprof_profile *profile;
    struct placement *placements; /* by module */
    FILE *out;
};

/* Copies of one build share the place of the first. */
static bool place_modules(struct writer *writer)
{
    const struct sprof_catalog *catalog = writer->profile->catalog;
    struct sprof_map bases = SPROF_MAP_OF(uint64_t);
    bool ok = true;
    for (uint32_t id = 0; ok && id < sprof_catalog_count(catalog, SPROF_MODULES); id++) {
        const struct sprof_module *module = sprof_catalog_module(catalog, id);
        uint64_t base = module->kind == SPROF_MODULE_FILE || module->kind == SPROF_MODULE_VDSO
                            ? FIRST_BASE + id * ROOM_FOR_FILE
                            : 0;
        if (base != 0 && module->build_id.size > 0) {
            bool added;
            uint64_t *first =
                sprof_map_put(&bases, module->build_id.bytes, module->build_id.size, &added);
            ok = first != NULL;
            if (ok && added)
                *first = base;
            else if (ok)
                base = *first;
        }
        writer->placements[id].base = base;
    }
    sprof_map_clear(&bases);
    return ok;
}

static void mark_used(struct writer *writer, struct sprof_position position)
{
    struct placement *placement = &writer->placements[position.module];
    uint64_t elf_addr;
    if (!sprof_export_address(writer->profile, position, &elf_addr))
        return;
    if (!placement->is_used || position.offset < placement->lowest_offset)
        placement->lowest_offset = position.offset;
    placement->highest_offset = SPROF_MAX(placement->highest_offset, position.offset);
    placement->is_used = true;
}

/* llvm-profgen knows a binary's mapping by the page at which its code starts. */
static uint64_t first_code_page(const struct writer *writer, uint32_t module)
{
    uint64_t page = writer->placements[module].lowest_offset & ~(PAGE_BYTES - 1);
    uint64_t elf_addr;
    while (page > 0 && sprof_export_address(writer->profile,
                                            (struct sprof_position){module, page - 1}, &elf_addr))
        page -= PAGE_BYTES;
    return page;
}

/* It knows the binary itself by nothing but the last part of its path. */
static void note_namesake(const struct writer *writer, uint32_t id)
{
    const struct sprof_catalog *catalog = writer->profile->catalog;
    const struct sprof_module *module = sprof_catalog_module(catalog, id);
    for (uint32_t other_id = 0; other_id < id; other_id++) {
        const struct placement *placement = &writer->placements[other_id];
        const struct sprof_module *other = sprof_catalog_module(catalog, other_id);
        if (!placement->is_used || placement->base == writer->placements[id].base ||
            strcmp(sprof_module_name(module), sprof_module_name(other)) != 0)
            continue;
        struct sprof_error note;
        sprof_error_set(&note, "llvm-profgen cannot tell %s from %s: choose one with --pid",
                        module->path, other->path);
        sprof_export_note(writer->profile, &note);
        return;
    }
}

static bool write_mapping(const struct writer *writer, uint32_t module)
{
    char *path = sprof_text_printable(sprof_catalog_module(writer->profile->catalog, module)->path);
    if (!path)
        return false;
    const struct placement *placement = &writer->placements[module];
    uint64_t start = first_code_page(writer, module);
    uint64_t end = (placement->highest_offset | (PAGE_BYTES - 1)) + 1;
    fprintf(writer->out,
            "PERF_RECORD_MMAP2 1/1: [0x%" PRIx64 "(0x%" PRIx64 ") @ 0x%" PRIx64
            " 00:00 0 0]: r-xp %s\n",
            placement->base + start, end - start, start, path);
    free(path);
    note_namesake(writer, module);
    return true;
}

static bool write_mappings(struct writer *writer)
{
    for (size_t i = 0; i < writer->history->edges.count; i++) {
        mark_used(writer, writer->history->edges.items[i].from);
        mark_used(writer, writer->history->edges.items[i].to);
    }
    for (uint32_t id = 0; id < sprof_catalog_count(writer->profile->catalog, SPROF_MODULES); id++)
        if (writer->placements[id].is_used && !write_mapping(writer, id))
            return false;
    return true;
}

static uint64_t address_of(const struct writer *writer, uint32_t location)
{
    struct sprof_position position = sprof_position_of(writer->profile->catalog, location);
    return writer->placements[position.module].base + position.offset;
}

static char prediction_letter(uint8_t flags)
{
    if (flags & SPROF_BRANCH_MISPREDICTED)
        return 'M';
    return flags & SPROF_BRANCH_PREDICTED ? 'P' : '-';
}

/* A reader takes the code between neighbours to have run, so a gap starts a new row. */
static bool write_sample(void *context, const struct sprof_sample *sample,
                         struct sprof_error *error)
{
    (void)error;
    const struct writer *writer = context;
    const struct sprof_catalog *catalog = writer->profile->catalog;
    bool starts_row = true;
    for (uint32_t i = 0; sample->event == writer->history->event && i < sample->branch_count; i++) {
        const struct sprof_branch *branch = &sample->branches[i];
        const struct sprof_edge *edge = sprof_catalog_edge(catalog, branch->edge);
        uint32_t ip = i == 0 ? sprof_catalog_stack(catalog, sample->stack)->location : edge->to;
        if (starts_row)
            fprintf(writer->out, " %16" PRIx64, address_of(writer, ip));
        const struct sprof_range_count *range = sprof_history_range(writer->history, sample, i);
        starts_row = !range || range->verdict == SPROF_RANGE_REJECTED;
        fprintf(writer->out, " 0x%" PRIx64 "/0x%" PRIx64 "/%c/%c/%c/%u%s",
                address_of(writer, edge->from), address_of(writer, edge->to),
                prediction_letter(branch->flags),
                branch->flags & SPROF_BRANCH_IN_TRANSACTION ? 'X' : '-',
                branch->flags & SPROF_BRANCH_ABORTED ? 'A' : '-', branch->cycles,
                starts_row ? "\n" : "");
    }
    return true;
}

bool sprof_write_script_branches(const struct sprof_history *history, FILE *out,
                                 struct sprof_error *error)
{
    struct sprof_profile *profile = history->code->profile;
    uint32_t module_count = sprof_catalog_count(profile->catalog, SPROF_MODULES);
    struct writer writer = {history, profile, calloc(module_count, sizeof(struct placement)), out};
    bool ok = ((writer.placements && place_modules(&writer) && write_mappings(&writer)) ||
               sprof_out_of_memory(error)) &&
              sprof_profile_replay(profile, (struct sprof_sink){&writer, write_sample},
                                   SPROF_PERF_SCRIPT_OPTION, error);
    free(writer.placements);
    return ok;
}
