#include "unwind/eh_frame.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "support/cursor.h"
#include "support/elf_file.h"

static Elf_Data *read_section(Elf *elf, const char *name, struct sprof_span *span)
{
    Elf_Scn *section = sprof_elf_section(elf, name);
    const Elf64_Shdr *header = elf64_getshdr(section);
    Elf_Data *data = header ? elf_rawdata(section, NULL) : NULL;
    if (!data || !data->d_buf)
        return NULL;
    *span =
        (struct sprof_span){.start = header->sh_addr, .bytes = data->d_buf, .size = data->d_size};
    return data;
}

static bool adopt_index(struct sprof_eh_frame *eh_frame, Elf *elf)
{
    static const uint8_t usual_format[] = {1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
                                           DW_EH_PE_datarel | DW_EH_PE_sdata4};
    struct sprof_span header;
    if (!read_section(elf, ".eh_frame_hdr", &header))
        return false;
    struct sprof_cursor cursor = sprof_cursor_over(header.bytes, header.size);
    const void *format = sprof_cursor_bytes(&cursor, sizeof(usual_format));
    sprof_cursor_u32(&cursor); /* where .eh_frame is */
    uint32_t count = sprof_cursor_u32(&cursor);
    const uint8_t *index = sprof_cursor_array(&cursor, count, sizeof(struct sprof_index_entry));
    if (cursor.failed || memcmp(format, usual_format, sizeof(usual_format)) != 0)
        return false;
    eh_frame->index_base = header.start;
    eh_frame->index = index;
    eh_frame->index_count = count;
    return true;
}

static int compare_entries(const void *a, const void *b)
{
    return SPROF_COMPARE(((const struct sprof_index_entry *)a)->function,
                         ((const struct sprof_index_entry *)b)->function);
}

/* Takes each function's start for a relative 32-bit address, as compilers write it. libunwind
 * decodes the entry for itself, and refuses one that does not cover the address. */
static void build_index(struct sprof_eh_frame *eh_frame, Elf *elf, Elf_Data *data)
{
    const unsigned char *ident = elf64_getehdr(elf)->e_ident;
    Dwarf_CFI_Entry entry;
    for (Dwarf_Off at = 0, next; dwarf_next_cfi(ident, data, true, at, &next, &entry) == 0;
         at = next) {
        if (dwarf_cfi_cie_p(&entry))
            continue;
        struct sprof_cursor cursor =
            sprof_cursor_over(entry.fde.start, (size_t)(entry.fde.end - entry.fde.start));
        uint32_t field = (uint32_t)(entry.fde.start - eh_frame->section.bytes);
        struct sprof_index_entry found = {(int32_t)(field + sprof_cursor_u32(&cursor)),
                                          (int32_t)at};
        if (!sprof_vec_push(&eh_frame->built_index, found))
            return;
    }
    sprof_vec_sort(&eh_frame->built_index, compare_entries);
    eh_frame->index_base = eh_frame->section.start;
    eh_frame->index = (const uint8_t *)eh_frame->built_index.items;
    eh_frame->index_count = eh_frame->built_index.count;
}

struct sprof_eh_frame sprof_eh_frame_open(Elf *elf)
{
    struct sprof_eh_frame eh_frame = {0};
    Elf_Data *data = read_section(elf, ".eh_frame", &eh_frame.section);
    if (data && !adopt_index(&eh_frame, elf))
        build_index(&eh_frame, elf, data);
    return eh_frame;
}

void sprof_eh_frame_close(struct sprof_eh_frame *eh_frame)
{
    sprof_vec_free(&eh_frame->built_index);
}

struct sprof_index_entry sprof_eh_frame_entry(const struct sprof_eh_frame *eh_frame, size_t index)
{
    struct sprof_index_entry entry;
    memcpy(&entry, eh_frame->index + index * sizeof(entry), sizeof(entry));
    return entry;
}

uint64_t sprof_eh_frame_function(const struct sprof_eh_frame *eh_frame, size_t index)
{
    return sprof_displace(eh_frame->index_base, sprof_eh_frame_entry(eh_frame, index).function);
}

size_t sprof_eh_frame_rank(const struct sprof_eh_frame *eh_frame, uint64_t elf_addr)
{
    size_t low = 0;
    for (size_t high = eh_frame->index_count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (sprof_eh_frame_function(eh_frame, middle) <= elf_addr)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
