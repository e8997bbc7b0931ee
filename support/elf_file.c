#include "support/elf_file.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "support/elf_sections.h"

static Elf *keep_if_elf(Elf *elf)
{
    if (elf_kind(elf) == ELF_K_ELF)
        return elf;
    elf_end(elf);
    return NULL;
}

Elf *sprof_elf_from_fd(int fd, Elf_Cmd mode)
{
    elf_version(EV_CURRENT);
    Elf *elf = keep_if_elf(elf_begin(fd, mode, NULL));
    if (!elf)
        return NULL;
    /* Only errno tells headers that libelf had no memory for from those that are missing. */
    errno = 0;
    bool lacks_sections = sprof_elf_lacks_sections(elf);
    Elf *restored = lacks_sections && errno != ENOMEM ? sprof_elf_with_sections(elf, fd) : NULL;
    if (restored || (lacks_sections && errno == ENOMEM)) {
        elf_end(elf);
        return restored;
    }
    sprof_elf_put_index_first(elf);
    return elf;
}

Elf *sprof_elf_from_memory(const void *bytes, size_t size)
{
    elf_version(EV_CURRENT);
    return keep_if_elf(elf_memory((char *)bytes, size));
}

static size_t build_id_in_notes(Elf_Data *notes, const uint8_t **build_id)
{
    GElf_Nhdr note;
    size_t name_offset;
    size_t value_offset;
    size_t next = 0;
    while (notes && (next = gelf_getnote(notes, next, &note, &name_offset, &value_offset)) > 0) {
        const uint8_t *bytes = notes->d_buf;
        if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof(ELF_NOTE_GNU) &&
            memcmp(bytes + name_offset, ELF_NOTE_GNU, sizeof(ELF_NOTE_GNU)) == 0) {
            *build_id = bytes + value_offset;
            return note.n_descsz;
        }
    }
    return 0;
}

size_t sprof_elf_build_id(Elf *elf, const uint8_t **build_id)
{
    size_t size = 0;
    for (Elf_Scn *section = NULL; !size && (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        if (gelf_getshdr(section, &header) && header.sh_type == SHT_NOTE)
            size = build_id_in_notes(elf_getdata(section, NULL), build_id);
    }
    /* A file stripped of its section headers keeps its note segments. */
    GElf_Phdr segment;
    for (int i = 0; !size && gelf_getphdr(elf, i, &segment); i++) {
        if (segment.p_type == PT_NOTE) {
            Elf_Type type = segment.p_align == 8 ? ELF_T_NHDR8 : ELF_T_NHDR;
            size = build_id_in_notes(
                elf_getdata_rawchunk(elf, (int64_t)segment.p_offset, segment.p_filesz, type),
                build_id);
        }
    }
    return size;
}

bool sprof_elf_addr_of_offset(Elf *elf, uint64_t file_offset, uint64_t *elf_addr)
{
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
        if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) &&
            file_offset - segment.p_offset < segment.p_filesz) {
            *elf_addr = file_offset - segment.p_offset + segment.p_vaddr;
            return true;
        }
    }
    return false;
}

Elf_Scn *sprof_elf_section(Elf *elf, const char *name)
{
    size_t names_index;
    if (elf_getshdrstrndx(elf, &names_index) != 0)
        return NULL;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        const char *found =
            gelf_getshdr(section, &header) ? elf_strptr(elf, names_index, header.sh_name) : NULL;
        if (found && strcmp(found, name) == 0)
            return section;
    }
    return NULL;
}

bool sprof_elf_has_debug_data(Elf *elf)
{
    /* A dwz file may hold strings alone. */
    static const char *const names[] = {".symtab", ".debug_info", ".zdebug_info", ".debug_str"};
    for (size_t i = 0; i < sizeof(names) / sizeof(*names); i++) {
        GElf_Shdr header;
        if (gelf_getshdr(sprof_elf_section(elf, names[i]), &header) && header.sh_type != SHT_NOBITS)
            return true;
    }
    return false;
}

struct sprof_hex sprof_hex_of(const void *bytes, size_t size)
{
    struct sprof_hex hex = {""};
    for (size_t i = 0; i < size && i < sizeof(hex.text) / 2; i++)
        (void)snprintf(hex.text + 2 * i, 3, "%02x", ((const uint8_t *)bytes)[i]);
    return hex;
}

struct sprof_elf_symbols sprof_elf_symbols_of(Elf *elf)
{
    Elf_Scn *section = sprof_elf_section(elf, ".symtab");
    if (!section)
        section = sprof_elf_section(elf, ".dynsym");
    GElf_Shdr header;
    if (!gelf_getshdr(section, &header))
        return (struct sprof_elf_symbols){0};
    return (struct sprof_elf_symbols){elf, elf_getdata(section, NULL), header.sh_link, 0};
}

const char *sprof_elf_next_symbol(struct sprof_elf_symbols *symbols, GElf_Sym *symbol)
{
    while (symbols->table && gelf_getsym(symbols->table, symbols->next++, symbol)) {
        const char *name = elf_strptr(symbols->elf, symbols->names_section, symbol->st_name);
        if (name && symbol->st_shndx != SHN_UNDEF)
            return name;
    }
    return NULL;
}
