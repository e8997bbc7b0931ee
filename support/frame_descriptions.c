#include "support/frame_descriptions.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "support/cursor.h"

enum {
    FORMAT_MASK = 0x0f
};

static uint64_t read_encoded(const struct sprof_frame_section *section, struct sprof_cursor *cursor,
                             uint8_t encoding)
{
    switch (encoding & FORMAT_MASK) {
    case DW_EH_PE_absptr:
        return sprof_cursor_uint(cursor, section->ident[EI_CLASS] == ELFCLASS32 ? 4 : 8);
    case DW_EH_PE_uleb128:
        return sprof_cursor_varint(cursor);
    case DW_EH_PE_sleb128:
        return sprof_cursor_signed_varint(cursor);
    case DW_EH_PE_udata4:
        return sprof_cursor_u32(cursor);
    case DW_EH_PE_sdata4:
        return (uint64_t)(int32_t)sprof_cursor_u32(cursor);
    case DW_EH_PE_udata8:
    case DW_EH_PE_sdata8:
        return sprof_cursor_u64(cursor);
    default:
        sprof_cursor_fail(cursor);
        return 0;
    }
}

/* How the entries that belong to the CIE at `offset` write their addresses. */
static uint8_t address_encoding(const struct sprof_frame_section *section, Dwarf_Off offset)
{
    Dwarf_CFI_Entry entry;
    Dwarf_Off next;
    if (dwarf_next_cfi(section->ident, section->data, section->is_eh_frame, offset, &next,
                       &entry) != 0 ||
        !dwarf_cfi_cie_p(&entry))
        return DW_EH_PE_omit;
    if (entry.cie.augmentation[0] != 'z')
        return DW_EH_PE_absptr;
    struct sprof_cursor data =
        sprof_cursor_over(entry.cie.augmentation_data, entry.cie.augmentation_data_size);
    for (const char *letter = entry.cie.augmentation + 1; *letter && !data.failed; letter++) {
        if (*letter == 'R')
            return sprof_cursor_u8(&data);
        if (*letter == 'P')
            read_encoded(section, &data, sprof_cursor_u8(&data));
        else if (*letter == 'L')
            sprof_cursor_u8(&data);
    }
    return data.failed ? DW_EH_PE_omit : DW_EH_PE_absptr;
}

static bool find_bounds(const struct sprof_frame_section *section, const Dwarf_FDE *entry,
                        struct sprof_frame_description *description)
{
    uint8_t encoding = address_encoding(section, entry->CIE_pointer);
    int base = encoding & ~FORMAT_MASK;
    if ((base != DW_EH_PE_absptr && base != DW_EH_PE_pcrel) || entry->end < entry->start)
        return false;
    struct sprof_cursor fields =
        sprof_cursor_over(entry->start, (size_t)(entry->end - entry->start));
    uint64_t start = read_encoded(section, &fields, encoding);
    uint64_t size = read_encoded(section, &fields, encoding);
    if (base == DW_EH_PE_pcrel)
        start +=
            section->address + (uint64_t)(entry->start - (const uint8_t *)section->data->d_buf);
    description->start = start;
    description->size = size;
    return !fields.failed && start != 0;
}

/* BOLT joins two tables, each with its end marker and padding. */
static Dwarf_Off skip_end_markers(const struct sprof_frame_section *section, Dwarf_Off offset)
{
    struct sprof_cursor rest = sprof_cursor_over(section->data->d_buf, section->data->d_size);
    sprof_cursor_bytes(&rest, offset);
    while (sprof_cursor_u32(&rest) == 0 && !rest.failed)
        offset += sizeof(uint32_t);
    return offset;
}

bool sprof_next_frame_description(struct sprof_frame_section *section,
                                  struct sprof_frame_description *description)
{
    Dwarf_CFI_Entry entry;
    Dwarf_Off next;
    while (dwarf_next_cfi(section->ident, section->data, section->is_eh_frame, section->next_offset,
                          &next, &entry) == 0 &&
           next > section->next_offset) {
        description->offset = section->next_offset;
        section->next_offset = skip_end_markers(section, next);
        if (!dwarf_cfi_cie_p(&entry) && find_bounds(section, &entry.fde, description))
            return true;
    }
    return false;
}
