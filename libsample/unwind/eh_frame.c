#include "unwind/eh_frame.h"

#include <dwarf.h>

#include "support/cursor.h"
#include "support/elf_file.h"
#include "support/frame_descriptions.h"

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

static void build_index(struct sprof_eh_frame *eh_frame, Elf *elf, Elf_Data *data)
{
    struct sprof_frame_section section = {elf64_getehdr(elf)->e_ident, data,
                                          eh_frame->section.start, true, 0};
    for (struct sprof_frame_description found; sprof_next_frame_description(&section, &found);) {
        struct sprof_index_entry entry = {(int32_t)(found.start - section.address),
                                          (int32_t)found.offset};
        if (!sprof_vec_push(&eh_frame->built_index, entry))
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
