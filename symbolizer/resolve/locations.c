#include "resolve/locations.h"

#include <dwarf.h>

enum {
    LISTS_VERSION = 5
};

static uint64_t number_in(Dwarf_Die *die, unsigned name, uint64_t otherwise)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number;
    return dwarf_formudata(dwarf_attr(die, name, &attribute), &number) == 0 ? number : otherwise;
}

/* Of a .dwo file, or of a unit of a package. */
static struct sprof_cursor split_lists(Dwarf_Die *unit, bool is_old)
{
    Elf *elf = dwarf_getelf(dwarf_cu_getdwarf(unit->cu));
    Elf_Scn *section = sprof_elf_section(elf, is_old ? ".debug_loc.dwo" : ".debug_loclists.dwo");
    return sprof_section_bytes(
        section ? section : sprof_elf_section(elf, is_old ? ".debug_loc" : ".debug_loclists"));
}

struct sprof_location_tables sprof_location_tables_of(struct sprof_units *units,
                                                      struct sprof_unit *unit)
{
    struct sprof_location_tables tables = {.is_split = unit->die.cu != unit->skeleton.cu};
    Dwarf_Half version = 0;
    dwarf_cu_info(unit->die.cu, &version, NULL, NULL, NULL, NULL, NULL, &tables.offset_size);
    bool is_old = version < LISTS_VERSION;
    tables.version = version;
    tables.lists = tables.is_split
                       ? split_lists(&unit->die, is_old)
                       : sprof_object_debug_bytes(units->debug, is_old ? "loc" : "loclists");
    uint64_t header_size = tables.offset_size == sizeof(uint64_t) ? 20 : 12;
    tables.offsets_start = number_in(&unit->die, DW_AT_loclists_base, header_size);
    tables.addresses = sprof_object_debug_bytes(units->debug, "addr");
    sprof_cursor_bytes(
        &tables.addresses,
        number_in(&unit->skeleton, is_old ? DW_AT_GNU_addr_base : DW_AT_addr_base, 0));
    dwarf_lowpc(&unit->skeleton, &tables.base);
    return tables;
}

uint64_t sprof_indexed_address(const struct sprof_location_tables *tables, uint64_t index)
{
    struct sprof_cursor addresses = tables->addresses;
    sprof_cursor_array(&addresses, index, sizeof(uint64_t));
    return sprof_cursor_u64(&addresses);
}

bool sprof_single_location(Dwarf_Attribute *attribute, struct sprof_cursor *expression)
{
    Dwarf_Block block;
    if (dwarf_formblock(attribute, &block) != 0)
        return false;
    *expression = sprof_cursor_over(block.data, block.length);
    return true;
}

struct sprof_location_list sprof_location_list_of(const struct sprof_location_tables *tables,
                                                  Dwarf_Attribute *attribute)
{
    struct sprof_location_list list = {.tables = tables, .base = tables->base};
    /* libdw refuses to give an offset into a section that it has not seen. */
    Dwarf_Attribute plain = *attribute;
    plain.code = DW_AT_byte_size;
    if (plain.form == DW_FORM_loclistx)
        plain.form = DW_FORM_udata;
    else if (plain.form == DW_FORM_sec_offset)
        plain.form = tables->offset_size == sizeof(uint64_t) ? DW_FORM_data8 : DW_FORM_data4;
    Dwarf_Word offset;
    if (dwarf_formudata(&plain, &offset) != 0)
        return list;
    list.rest = tables->lists;
    if (attribute->form == DW_FORM_loclistx) {
        sprof_cursor_bytes(&list.rest, tables->offsets_start);
        struct sprof_cursor offsets = list.rest;
        sprof_cursor_array(&offsets, offset, tables->offset_size);
        offset = sprof_cursor_uint(&offsets, tables->offset_size);
        offset = offsets.failed ? UINT64_MAX : offset;
    }
    sprof_cursor_bytes(&list.rest, offset);
    return list;
}

static uint64_t next_indexed(struct sprof_location_list *list)
{
    return sprof_indexed_address(list->tables, sprof_cursor_varint(&list->rest));
}

/* These two are false for an entry that has no expression. The last one fails the cursor. */
static bool read_old_bounds(struct sprof_location_list *list)
{
    uint64_t start = sprof_cursor_u64(&list->rest);
    uint64_t end = sprof_cursor_u64(&list->rest);
    if (start == 0 && end == 0)
        sprof_cursor_fail(&list->rest);
    if (start == UINT64_MAX)
        list->base = end;
    list->start = list->base + start;
    list->end = list->base + end;
    return start != UINT64_MAX;
}

/* GNU's split form of DWARF 4 has the first four kinds, with a length of fixed size. */
static bool read_bounds(struct sprof_location_list *list)
{
    struct sprof_cursor *in = &list->rest;
    switch (sprof_cursor_u8(in)) {
    case DW_LLE_base_addressx:
        list->base = next_indexed(list);
        return false;
    case DW_LLE_base_address:
        list->base = sprof_cursor_u64(in);
        return false;
    case DW_LLE_startx_endx:
        list->start = next_indexed(list);
        list->end = next_indexed(list);
        return true;
    case DW_LLE_startx_length:
        list->start = next_indexed(list);
        list->end = list->start + (list->tables->version < LISTS_VERSION ? sprof_cursor_u32(in)
                                                                         : sprof_cursor_varint(in));
        return true;
    case DW_LLE_offset_pair:
        list->start = list->base + sprof_cursor_varint(in);
        list->end = list->base + sprof_cursor_varint(in);
        return true;
    case DW_LLE_start_end:
        list->start = sprof_cursor_u64(in);
        list->end = sprof_cursor_u64(in);
        return true;
    case DW_LLE_start_length:
        list->start = sprof_cursor_u64(in);
        list->end = list->start + sprof_cursor_varint(in);
        return true;
    default:
        sprof_cursor_fail(in);
        return false;
    }
}

bool sprof_next_location(struct sprof_location_list *list)
{
    struct sprof_cursor *in = &list->rest;
    bool is_old = list->tables->version < LISTS_VERSION;
    while (in->left > 0) {
        if (is_old && !list->tables->is_split ? read_old_bounds(list) : read_bounds(list)) {
            list->expression =
                sprof_cursor_slice(in, is_old ? sprof_cursor_u16(in) : sprof_cursor_varint(in));
            return !in->failed;
        }
    }
    return false;
}
