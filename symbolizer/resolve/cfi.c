#include "resolve/cfi.h"

#include "support/frame_descriptions.h"

static bool read_table(Elf *elf, bool is_eh_frame, struct sprof_ranges *functions)
{
    Elf_Scn *section = sprof_elf_section(elf, is_eh_frame ? ".eh_frame" : ".debug_frame");
    GElf_Shdr header;
    if (!gelf_getshdr(section, &header) || (header.sh_flags & SHF_COMPRESSED) ||
        !sprof_section_bytes(section).left)
        return true;
    struct sprof_frame_section table = {(const unsigned char *)elf_getident(elf, NULL),
                                        elf_getdata(section, NULL), header.sh_addr, is_eh_frame, 0};
    for (struct sprof_frame_description found; sprof_next_frame_description(&table, &found);) {
        if (!sprof_ranges_add(functions, (struct sprof_range){.start = found.start,
                                                              .end = found.start + found.size}))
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
