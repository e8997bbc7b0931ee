#include "resolve/cfi.h"

#include <dwarf.h>

#include "resolve/leb128.h"

enum {
    FORMAT_MASK = 0x0f
};

struct frame_table {
    const unsigned char *ident;
    Elf_Data *data;
    uint64_t address;
    bool is_eh_frame;
};

static uint64_t read_encoded(const struct frame_table *table, struct sprof_cursor *cursor,
                             uint8_t encoding)
{
    switch (encoding & FORMAT_MASK) {
    case DW_EH_PE_absptr:
        return sprof_cursor_uint(cursor, table->ident[EI_CLASS] == ELFCLASS32 ? 4 : 8);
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
static uint8_t address_encoding(const struct frame_table *table, Dwarf_Off offset)
{
    Dwarf_CFI_Entry entry;
    Dwarf_Off next;
    if (dwarf_next_cfi(table->ident, table->data, table->is_eh_frame, offset, &next, &entry) != 0 ||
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
            read_encoded(table, &data, sprof_cursor_u8(&data));
        else if (*letter == 'L')
            sprof_cursor_u8(&data);
    }
    return data.failed ? DW_EH_PE_omit : DW_EH_PE_absptr;
}

static bool add_function(const struct frame_table *table, const Dwarf_FDE *entry,
                         struct sprof_ranges *functions)
{
    uint8_t encoding = address_encoding(table, entry->CIE_pointer);
    int base = encoding & ~FORMAT_MASK;
    if ((base != DW_EH_PE_absptr && base != DW_EH_PE_pcrel) || entry->end < entry->start)
        return true;
    struct sprof_cursor fields =
        sprof_cursor_over(entry->start, (size_t)(entry->end - entry->start));
    uint64_t start = read_encoded(table, &fields, encoding);
    uint64_t size = read_encoded(table, &fields, encoding);
    if (base == DW_EH_PE_pcrel)
        start += table->address + (uint64_t)(entry->start - (const uint8_t *)table->data->d_buf);
    return fields.failed || start == 0 ||
           sprof_ranges_add(functions, (struct sprof_range){.start = start, .end = start + size});
}

/* BOLT joins two tables, each with its end marker and padding. */
static Dwarf_Off skip_end_markers(const struct frame_table *table, Dwarf_Off offset)
{
    struct sprof_cursor rest = sprof_cursor_over(table->data->d_buf, table->data->d_size);
    sprof_cursor_bytes(&rest, offset);
    while (sprof_cursor_u32(&rest) == 0 && !rest.failed)
        offset += sizeof(uint32_t);
    return offset;
}

static bool read_table(Elf *elf, bool is_eh_frame, struct sprof_ranges *functions)
{
    Elf_Scn *section = sprof_elf_section(elf, is_eh_frame ? ".eh_frame" : ".debug_frame");
    GElf_Shdr header;
    if (!gelf_getshdr(section, &header) || (header.sh_flags & SHF_COMPRESSED) ||
        !sprof_section_bytes(section).left)
        return true;
    struct frame_table table = {(const unsigned char *)elf_getident(elf, NULL),
                                elf_getdata(section, NULL), header.sh_addr, is_eh_frame};
    Dwarf_CFI_Entry entry;
    Dwarf_Off next;
    for (Dwarf_Off offset = 0;
         dwarf_next_cfi(table.ident, table.data, is_eh_frame, offset, &next, &entry) == 0 &&
         next > offset;
         offset = skip_end_markers(&table, next)) {
        if (!dwarf_cfi_cie_p(&entry) && !add_function(&table, &entry.fde, functions))
            return false;
    }
    return true;
}

bool sprof_read_function_bounds(const struct sprof_object *binary, const struct sprof_object *debug,
                                struct sprof_ranges *functions)
{
    bool ok = read_table(binary->elf, true, functions) &&
              read_table(binary->elf, false, functions) && read_table(debug->elf, false, functions);
    return sprof_ranges_seal(functions) && ok;
}
