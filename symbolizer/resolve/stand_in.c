#include "resolve/stand_in.h"

struct headers {
    Elf64_Ehdr file;
    Elf64_Phdr code;
};

/* objcopy keeps the segments' addresses but not their offsets. Linkers put each at the first free
 * offset that agrees with its address, modulo the page size. That is trusted only while the
 * segments start with the file's headers, follow each other closely, and are all in the file. */
static bool find_code(Elf *elf, Elf64_Phdr *code)
{
    uint64_t free_offset = 0;
    uint64_t free_addr = 0;
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
        if (segment.p_type != PT_LOAD)
            continue;
        uint64_t page = segment.p_align;
        bool follows = free_offset == 0 ? page > 0 && segment.p_vaddr % page == 0
                                        : (segment.p_vaddr - free_addr) / 2 < page;
        if (!follows || (segment.p_flags & PF_W))
            return false;
        segment.p_offset = free_offset + (segment.p_vaddr - free_offset) % page;
        segment.p_filesz = segment.p_memsz;
        if (segment.p_flags & PF_X) {
            *code = segment;
            return true;
        }
        free_offset = segment.p_offset + segment.p_memsz;
        free_addr = segment.p_vaddr + segment.p_memsz;
    }
    return false;
}

bool sprof_rebuild_headers(struct sprof_object *headers, const struct sprof_object *debug,
                           struct sprof_findings *findings)
{
    struct headers made;
    if (!gelf_getehdr(debug->elf, &made.file) || !find_code(debug->elf, &made.code))
        return false;
    made.file.e_ident[EI_CLASS] = ELFCLASS64;
    made.file.e_ident[EI_DATA] = ELFDATA2LSB;
    made.file.e_phoff = offsetof(struct headers, code);
    made.file.e_phentsize = sizeof(made.code);
    made.file.e_phnum = 1;
    made.file.e_shoff = made.file.e_shnum = made.file.e_shstrndx = 0;
    const void *bytes = sprof_arena_copy(&headers->inflated, &made, sizeof(made));
    headers->elf = bytes ? sprof_elf_from_memory(bytes, sizeof(made)) : NULL;
    return sprof_allocated(findings, headers->elf);
}
