#include "resolve/units.h"

#include <dwarf.h>
#include <errno.h>
#include <string.h>

#include "resolve/guard.h"
#include "resolve/split_files.h"
#include "support/elf_file.h"

static bool is_from_bolt(const struct sprof_units *units)
{
    return sprof_elf_section(units->debug->elf, ".note.bolt_info");
}

/* With DWARF 5, BOLT 16 leaves moved code out of a unit's own ranges, but not of .debug_aranges. */
static void add_listed_ranges(struct sprof_units *units)
{
    Dwarf_Aranges *list;
    size_t count;
    errno = 0;
    if (dwarf_getaranges(units->debug->dwarf, &list, &count) != 0) {
        sprof_allocated(units->findings, errno != ENOMEM);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        Dwarf_Addr start;
        Dwarf_Word size;
        Dwarf_Off offset;
        if (dwarf_getarangeinfo(dwarf_onearange(list, i), &start, &size, &offset) != 0)
            continue;
        size_t rank = sprof_vec_count_up_to(&units->entries, die_offset, offset);
        if (rank == 0 || units->entries.items[rank - 1].die_offset != offset ||
            start < units->code_start)
            continue;
        struct sprof_range range = {
            .start = start, .end = start + size, .value = (uint32_t)rank - 1};
        sprof_allocated(units->findings, sprof_ranges_add(&units->by_address, range));
    }
}

void sprof_units_index(struct sprof_units *units)
{
    units->opened = SPROF_MAP_OF(struct sprof_unit);
    Dwarf_CU *cu = NULL;
    Dwarf_Die die;
    uint8_t type;
    int status;
    uint64_t offset = 0;
    while ((status = dwarf_get_units(units->debug->dwarf, cu, &cu, NULL, &type, &die, NULL)) == 0) {
        units->has_skeletons |= type == DW_UT_skeleton;
        struct sprof_range model = {.value = (uint32_t)units->entries.count};
        offset = die.addr && dwarf_dieoffset(&die) > offset ? dwarf_dieoffset(&die) : UINT64_MAX;
        struct sprof_unit_entry entry = {.cu = cu, .die_offset = offset};
        if (!sprof_allocated(units->findings, sprof_vec_push(&units->entries, entry)))
            break;
        /* libdw clears the DIE of a unit whose version or type it does not know. */
        if (die.addr && dwarf_tag(&die) != DW_TAG_invalid)
            sprof_add_die_ranges(&units->by_address, &die, model,
                                 (struct sprof_code_origin){.start = units->code_start},
                                 units->findings);
        else
            units->findings->corrupt = true;
    }
    units->findings->corrupt |= status < 0;
    if (is_from_bolt(units))
        add_listed_ranges(units);
    sprof_allocated(units->findings, sprof_ranges_seal(&units->by_address));
}

void sprof_units_free(struct sprof_units *units)
{
    for (size_t i = 0; i < sprof_map_count(&units->opened); i++) {
        struct sprof_unit *unit = sprof_map_at(&units->opened, i);
        sprof_line_header_free(&unit->header);
        sprof_line_rows_free(&unit->rows);
        sprof_scopes_free(&unit->scopes);
    }
    sprof_map_clear(&units->opened);
    sprof_vec_free(&units->entries);
    sprof_ranges_free(&units->by_address);
    sprof_arena_clear(&units->paths);
}

static struct sprof_unit *open_unit(struct sprof_units *units, Dwarf_CU *cu)
{
    uint8_t type;
    Dwarf_Die own;
    Dwarf_Die other = {0};
    if (dwarf_cu_info(cu, NULL, &type, &own, NULL, NULL, NULL, NULL) != 0 || !own.addr)
        return NULL;
    if (type != DW_UT_skeleton || sprof_split_files_are_safe(units->debug, &own))
        dwarf_cu_info(cu, NULL, NULL, NULL, &other, NULL, NULL, NULL);
    Dwarf_Addr missing_base = 0;
    if (type == DW_UT_skeleton && !other.addr &&
        sprof_package_unit(units->package, units->debug, &own, &other, units->findings))
        dwarf_lowpc(&own, &missing_base);
    Dwarf_Die die = type == DW_UT_skeleton && other.addr ? other : own;
    if (type == DW_UT_skeleton && !other.addr) {
        units->findings->lacks_split_unit = true;
        units->findings->has_dwarf_package |= units->package->files.count > 0;
    }
    sprof_guard_dwarf(dwarf_cu_getdwarf(die.cu));
    uintptr_t key = (uintptr_t)die.cu;
    struct sprof_unit *unit = sprof_map_put(&units->opened, &key, sizeof(key), NULL);
    if (!sprof_allocated(units->findings, unit))
        return NULL;
    unit->die = die;
    unit->missing_base = missing_base;
    unit->language = dwarf_srclang(&die);
    unit->skeleton = type == DW_UT_split_compile && other.addr ? other : own;
    return unit;
}

struct sprof_unit *sprof_unit_of(struct sprof_units *units, Dwarf_CU *cu)
{
    uintptr_t key = (uintptr_t)cu;
    struct sprof_unit *unit = sprof_map_find(&units->opened, &key, sizeof(key));
    return unit ? unit : open_unit(units, cu);
}

struct sprof_unit *sprof_unit_at(struct sprof_units *units, uint64_t address)
{
    const struct sprof_range *range = sprof_ranges_find(&units->by_address, address);
    if (!range)
        return NULL;
    struct sprof_unit_entry *entry = &units->entries.items[range->value];
    if (!entry->unit)
        entry->unit = sprof_unit_of(units, entry->cu);
    return entry->unit;
}

const struct sprof_scopes *sprof_unit_scopes(struct sprof_units *units, struct sprof_unit *unit)
{
    if (!unit->has_scopes)
        sprof_scopes_read(&unit->scopes, &unit->die,
                          (struct sprof_code_origin){units->code_start, unit->missing_base},
                          units->findings);
    unit->has_scopes = true;
    return &unit->scopes;
}

/* In DWARF 5, gcc lists a unit's own file twice. BOLT 16 drops the second but keeps the numbers
 * that refer to the list, so they name the wrong files from a place that is no longer known. */
static bool has_shifted_files(const struct sprof_units *units, struct sprof_unit *unit)
{
    const struct sprof_line_header *header = &unit->header;
    if (header->version < 5 || header->files.count == 0)
        return false;
    for (size_t i = 1; i < header->files.count; i++)
        if (strcmp(basename(header->files.items[i].name), basename(header->files.items[0].name)) ==
            0)
            return false;
    Dwarf_Attribute attribute;
    const char *producer = dwarf_formstring(dwarf_attr(&unit->die, DW_AT_producer, &attribute));
    return producer && strncmp(producer, "GNU ", strlen("GNU ")) == 0 && is_from_bolt(units);
}

static struct sprof_line_header *header_of(struct sprof_units *units, struct sprof_unit *unit)
{
    if (unit->has_header)
        return &unit->header;
    unit->has_header = true;
    Dwarf *dwarf = dwarf_cu_getdwarf(unit->skeleton.cu);
    const struct sprof_object *object = dwarf == units->debug->dwarf ? units->debug : units->shared;
    Dwarf_Attribute attribute;
    Dwarf_Word offset;
    if (dwarf == object->dwarf &&
        dwarf_formudata(dwarf_attr(&unit->skeleton, DW_AT_stmt_list, &attribute), &offset) == 0) {
        const char *base =
            dwarf_formstring(dwarf_attr(&unit->skeleton, DW_AT_comp_dir, &attribute));
        sprof_line_header_read(&unit->header, object, offset, base, units->findings);
    }
    if (has_shifted_files(units, unit)) {
        units->findings->has_shifted_files = true;
        sprof_line_header_free(&unit->header);
        unit->header = (struct sprof_line_header){0};
    }
    return &unit->header;
}

static const char *path_of(struct sprof_units *units, struct sprof_unit *unit, uint64_t file)
{
    return sprof_line_header_path(header_of(units, unit), file, units->path_form, &units->paths,
                                  units->findings);
}

struct sprof_source_line sprof_unit_line(struct sprof_units *units, struct sprof_unit *unit,
                                         uint64_t address)
{
    if (!unit->has_rows)
        sprof_line_rows_read(&unit->rows, header_of(units, unit), units->code_start,
                             units->findings);
    unit->has_rows = true;
    const struct sprof_line_row *row = sprof_line_rows_find(&unit->rows, address);
    const char *file = row ? path_of(units, unit, row->file) : NULL;
    return file ? (struct sprof_source_line){file, row->line, row->discriminator}
                : (struct sprof_source_line){0};
}

const char *sprof_units_path(struct sprof_units *units, Dwarf_Attribute *file)
{
    Dwarf_Word index;
    if (!file || dwarf_formudata(file, &index) != 0)
        return NULL;
    /* After LTO or dwz, the attribute may come from another unit than the code. */
    struct sprof_unit *unit = sprof_unit_of(units, file->cu);
    return unit ? path_of(units, unit, index) : NULL;
}

struct sprof_source_line sprof_units_call_line(struct sprof_units *units, Dwarf_Die *inlined)
{
    Dwarf_Attribute attribute;
    const char *file = sprof_units_path(units, dwarf_attr(inlined, DW_AT_call_file, &attribute));
    Dwarf_Word line;
    if (!file || dwarf_formudata(dwarf_attr(inlined, DW_AT_call_line, &attribute), &line) != 0)
        line = 0;
    return (struct sprof_source_line){.file = file, .line = (uint32_t)line};
}
