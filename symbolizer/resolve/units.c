#include "resolve/units.h"

#include <dwarf.h>

#include "resolve/guard.h"
#include "resolve/split_files.h"

void sprof_units_index(struct sprof_units *units)
{
    units->opened = SPROF_MAP_OF(struct sprof_unit);
    Dwarf_CU *cu = NULL;
    Dwarf_Die die;
    uint8_t type;
    int status;
    while ((status = dwarf_get_units(units->debug->dwarf, cu, &cu, NULL, &type, &die, NULL)) == 0) {
        units->has_skeletons |= type == DW_UT_skeleton;
        struct sprof_range model = {.value = (uint32_t)units->entries.count};
        if (!sprof_allocated(units->findings,
                             sprof_vec_push(&units->entries, (struct sprof_unit_entry){.cu = cu})))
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
