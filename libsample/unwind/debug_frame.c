#include "unwind/debug_frame.h"

#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include "process/debug_file.h"
#include "support/elf_file.h"
#include "unwind/pascal.h"

#define SECTION_NAMES "\0.debug_frame"

/* An ELF file that holds nothing else. */
struct excerpt {
    Elf64_Ehdr header;
    Elf64_Shdr sections[3];
    char names[16];
    uint8_t contents[];
};

static struct excerpt *make_excerpt(const Elf64_Ehdr *header, uint64_t flags, const Elf_Data *data)
{
    struct excerpt *excerpt = malloc(sizeof(*excerpt) + data->d_size);
    if (!excerpt)
        return NULL;
    *excerpt = (struct excerpt){
        .header = *header,
        .sections[1] = {.sh_type = SHT_STRTAB,
                        .sh_offset = offsetof(struct excerpt, names),
                        .sh_size = sizeof(SECTION_NAMES)},
        .sections[2] = {.sh_name = 1,
                        .sh_type = SHT_PROGBITS,
                        .sh_flags = flags & SHF_COMPRESSED,
                        .sh_offset = offsetof(struct excerpt, contents),
                        .sh_size = data->d_size},
        .names = SECTION_NAMES,
    };
    excerpt->header.e_phnum = 0;
    excerpt->header.e_shoff = offsetof(struct excerpt, sections);
    excerpt->header.e_shnum = 3;
    excerpt->header.e_shstrndx = 1;
    memcpy(excerpt->contents, data->d_buf, data->d_size);
    return excerpt;
}

struct sprof_debug_frame sprof_debug_frame_open(Elf *elf)
{
    struct sprof_debug_frame opened = {0};
    Elf_Scn *section = sprof_elf_section(elf, ".debug_frame");
    const Elf64_Shdr *header = elf64_getshdr(section);
    const Elf_Data *data = header ? elf_rawdata(section, NULL) : NULL;
    if (data && data->d_buf)
        opened.bytes = make_excerpt(elf64_getehdr(elf), header->sh_flags, data);
    opened.is_pascal = sprof_elf_section(elf, ".fpcdata");
    if (opened.bytes && opened.is_pascal && !(header->sh_flags & SHF_COMPRESSED))
        sprof_repair_pascal_entries(((struct excerpt *)opened.bytes)->contents, data->d_size);
    if (opened.bytes)
        opened.elf = sprof_elf_from_memory(opened.bytes, sizeof(struct excerpt) + data->d_size);
    if (opened.elf)
        opened.dwarf = dwarf_begin_elf(opened.elf, DWARF_C_READ, NULL);
    opened.cfi = dwarf_getcfi(opened.dwarf);
    return opened;
}

struct sprof_debug_frame sprof_debug_frame_of(const struct sprof_image *image)
{
    Elf *elf = sprof_image_elf(image);
    struct sprof_debug_search search;
    if (sprof_elf_section(elf, ".debug_frame") || !sprof_find_debug_file_of(&search, image))
        return sprof_debug_frame_open(elf);
    struct sprof_debug_frame opened = sprof_debug_frame_open(search.elf);
    sprof_debug_search_close(&search);
    return opened;
}

void sprof_debug_frame_close(struct sprof_debug_frame *debug_frame)
{
    dwarf_end(debug_frame->dwarf);
    elf_end(debug_frame->elf);
    free(debug_frame->bytes);
}
