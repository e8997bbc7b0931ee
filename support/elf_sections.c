#include "support/elf_sections.h"

#include <dwarf.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/cursor.h"
#include "support/elf_file.h"
#include "support/file.h"
#include "support/vec.h"

#define NAMES_SECTION ".restored"

static const char names[] =
    "\0" NAMES_SECTION "\0.interp\0.eh_frame_hdr\0.eh_frame\0.dynstr\0.dynsym\0.text";

bool sprof_elf_lacks_sections(Elf *elf)
{
    GElf_Phdr segment;
    size_t index;
    return gelf_getphdr(elf, 0, &segment) &&
           (elf_getshdrstrndx(elf, &index) != 0 || !elf_strptr(elf, index, 0));
}

bool sprof_elf_has_restored_sections(Elf *elf)
{
    return sprof_elf_section(elf, NAMES_SECTION);
}

struct table {
    SPROF_VEC(Elf64_Shdr) sections;
    bool failed;
};

/* Returns its index. */
static Elf64_Word add_section(struct table *table, const char *name, Elf64_Shdr header)
{
    for (header.sh_name = 0; strcmp(names + header.sh_name, name) != 0;)
        header.sh_name += (Elf64_Word)strlen(names + header.sh_name) + 1;
    table->failed |= !sprof_vec_push(&table->sections, header);
    return (Elf64_Word)table->sections.count - 1;
}

/* From an address to the end of its segment. Empty when the file has no bytes there. */
static GElf_Shdr loaded_from(Elf *elf, uint64_t address)
{
    GElf_Phdr segment;
    for (int i = 0; address != 0 && gelf_getphdr(elf, i, &segment); i++) {
        uint64_t skipped = address - segment.p_vaddr;
        if (segment.p_type == PT_LOAD && skipped < segment.p_filesz)
            return (GElf_Shdr){.sh_type = SHT_PROGBITS,
                               .sh_flags = SHF_ALLOC,
                               .sh_addr = address,
                               .sh_offset = segment.p_offset + skipped,
                               .sh_size = segment.p_filesz - skipped};
    }
    return (GElf_Shdr){0};
}

static struct sprof_cursor bytes_at(Elf *elf, uint64_t address, uint64_t most)
{
    GElf_Shdr place = loaded_from(elf, address);
    size_t size = place.sh_size < most ? place.sh_size : most;
    const Elf_Data *data =
        size ? elf_getdata_rawchunk(elf, (int64_t)place.sh_offset, size, ELF_T_BYTE) : NULL;
    return data ? sprof_cursor_over(data->d_buf, data->d_size) : sprof_cursor_over(NULL, 0);
}

static uint32_t word_at(Elf *elf, uint64_t address)
{
    struct sprof_cursor bytes = bytes_at(elf, address, sizeof(uint32_t));
    return sprof_cursor_u32(&bytes);
}

static GElf_Shdr section_over(const GElf_Phdr *segment, uint64_t flags)
{
    return (GElf_Shdr){.sh_type = SHT_PROGBITS,
                       .sh_flags = SHF_ALLOC | flags,
                       .sh_addr = segment->p_vaddr,
                       .sh_offset = segment->p_offset,
                       .sh_size = segment->p_filesz};
}

/* Nothing gives the size of .eh_frame, but it ends with the last entry that its index lists. */
static void add_unwind_tables(struct table *table, Elf *elf, const GElf_Phdr *segment)
{
    static const uint8_t usual_format[] = {1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
                                           DW_EH_PE_datarel | DW_EH_PE_sdata4};
    struct sprof_cursor index = bytes_at(elf, segment->p_vaddr, segment->p_filesz);
    const void *format = sprof_cursor_bytes(&index, sizeof(usual_format));
    if (!format || memcmp(format, usual_format, sizeof(usual_format)) != 0)
        return;
    uint64_t start =
        segment->p_vaddr + sizeof(usual_format) + (uint64_t)(int32_t)sprof_cursor_u32(&index);
    GElf_Shdr frames = loaded_from(elf, start);
    uint64_t last = 0;
    for (uint32_t count = sprof_cursor_u32(&index); count > 0 && !index.failed; count--) {
        sprof_cursor_u32(&index); /* the function */
        uint64_t offset = segment->p_vaddr + (uint64_t)(int32_t)sprof_cursor_u32(&index) - start;
        if (offset < frames.sh_size && offset > last)
            last = offset;
    }
    uint64_t size = last + sizeof(uint32_t) + word_at(elf, start + last);
    if (index.failed || size > frames.sh_size)
        return;
    frames.sh_size = size;
    add_section(table, ".eh_frame_hdr", section_over(segment, 0));
    add_section(table, ".eh_frame", frames);
}

/* The last symbol ends the chain that starts last. */
static uint64_t count_by_gnu_hash(Elf *elf, uint64_t address, uint64_t most)
{
    struct sprof_cursor header = bytes_at(elf, address, 3 * sizeof(uint32_t));
    uint64_t bucket_count = sprof_cursor_u32(&header);
    uint64_t first = sprof_cursor_u32(&header);
    uint64_t filter_size = gelf_fsize(elf, ELF_T_ADDR, sprof_cursor_u32(&header), EV_CURRENT);
    uint64_t buckets_addr = address + 4 * sizeof(uint32_t) + filter_size;
    struct sprof_cursor buckets = bytes_at(elf, buckets_addr, bucket_count * sizeof(uint32_t));
    uint64_t last = 0;
    while (buckets.left > 0) {
        uint32_t start = sprof_cursor_u32(&buckets);
        last = start > last ? start : last;
    }
    if (last < first)
        return first;
    struct sprof_cursor chain =
        bytes_at(elf, buckets_addr + (bucket_count + last - first) * sizeof(uint32_t),
                 most * sizeof(uint32_t));
    while (chain.left > 0 && !(sprof_cursor_u32(&chain) & 1))
        last++;
    return last + 1;
}

static uint64_t dynamic_value(Elf_Data *entries, int64_t tag)
{
    GElf_Dyn entry;
    for (int i = 0; gelf_getdyn(entries, i, &entry) && entry.d_tag != DT_NULL; i++) {
        if (entry.d_tag == tag)
            return entry.d_un.d_val;
    }
    return 0;
}

static void add_exports(struct table *table, Elf *elf, const GElf_Phdr *segment)
{
    enum {
        LONGEST_CHAIN = 4096
    };
    Elf_Data *entries =
        elf_getdata_rawchunk(elf, (int64_t)segment->p_offset, segment->p_filesz, ELF_T_DYN);
    GElf_Shdr strings = loaded_from(elf, dynamic_value(entries, DT_STRTAB));
    GElf_Shdr symbols = loaded_from(elf, dynamic_value(entries, DT_SYMTAB));
    uint64_t hash = dynamic_value(entries, DT_HASH);
    uint64_t count =
        hash ? word_at(elf, hash + sizeof(uint32_t))
             : count_by_gnu_hash(elf, dynamic_value(entries, DT_GNU_HASH), LONGEST_CHAIN);
    uint64_t strings_size = dynamic_value(entries, DT_STRSZ);
    symbols.sh_entsize = gelf_fsize(elf, ELF_T_SYM, 1, EV_CURRENT);
    if (count == 0 || count * symbols.sh_entsize > symbols.sh_size ||
        strings_size > strings.sh_size)
        return;
    strings.sh_type = SHT_STRTAB;
    strings.sh_size = strings_size;
    symbols.sh_type = SHT_DYNSYM;
    symbols.sh_size = count * symbols.sh_entsize;
    symbols.sh_link = add_section(table, ".dynstr", strings);
    add_section(table, ".dynsym", symbols);
}

static void list_sections(struct table *table, Elf *elf)
{
    add_section(table, "", (Elf64_Shdr){0});
    /* Those that are left can still be found by their types. */
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; gelf_getshdr(section = elf_nextscn(elf, section), &header);)
        add_section(table, "", header);
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
        if (segment.p_type == PT_INTERP)
            add_section(table, ".interp", section_over(&segment, 0));
        else if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X))
            add_section(table, ".text", section_over(&segment, SHF_EXECINSTR));
        else if (segment.p_type == PT_GNU_EH_FRAME)
            add_unwind_tables(table, elf, &segment);
        else if (segment.p_type == PT_DYNAMIC)
            add_exports(table, elf, &segment);
    }
}

/* A file as long as the real one, with nothing but its header and the table. */
static bool write_decoy(int decoy_fd, off_t size, Elf64_Ehdr header, struct table *table)
{
    header.e_shoff = sizeof(header);
    header.e_shentsize = sizeof(Elf64_Shdr);
    header.e_shstrndx = (Elf64_Half)add_section(
        table, NAMES_SECTION, (Elf64_Shdr){.sh_type = SHT_STRTAB, .sh_size = sizeof(names)});
    header.e_shnum = (Elf64_Half)table->sections.count;
    return !table->failed && table->sections.count < SHN_LORESERVE &&
           sprof_write_all(decoy_fd, &header, sizeof(header)) &&
           sprof_write_all(decoy_fd, table->sections.items, header.e_shnum * sizeof(Elf64_Shdr)) &&
           ftruncate(decoy_fd, size) == 0;
}

/* A section that is added through libelf has no raw bytes, which libdw needs. So libelf reads the
 * table from a decoy, and then all else from the real file. */
static Elf *open_through(int decoy_fd, int fd)
{
    Elf *elf = elf_begin(decoy_fd, ELF_C_READ, NULL);
    const Elf64_Ehdr *header = elf64_getehdr(elf);
    Elf_Scn *section = header ? elf_getscn(elf, header->e_shstrndx) : NULL;
    bool is_read = elf64_getshdr(section) && dup3(fd, decoy_fd, O_CLOEXEC) >= 0 &&
                   elf_cntl(elf, ELF_C_FDREAD) == 0;
    Elf_Data *data = is_read ? elf_getdata(section, NULL) : NULL;
    if (data) {
        data->d_buf = (void *)names;
        return elf;
    }
    elf_end(elf);
    return NULL;
}

Elf *sprof_elf_with_sections(Elf *elf, int fd)
{
    const Elf64_Ehdr *header = elf64_getehdr(elf);
    struct stat status;
    if (!header || header->e_ident[EI_DATA] != ELFDATA2LSB || fstat(fd, &status) != 0)
        return NULL;
    int decoy_fd = memfd_create("sections", MFD_CLOEXEC);
    if (decoy_fd < 0)
        return NULL;
    struct table table = {0};
    list_sections(&table, elf);
    Elf *restored =
        write_decoy(decoy_fd, status.st_size, *header, &table) ? open_through(decoy_fd, fd) : NULL;
    sprof_vec_free(&table.sections);
    close(decoy_fd);
    return restored;
}

void sprof_elf_put_index_first(Elf *elf)
{
    Elf_Scn *frames = sprof_elf_section(elf, ".eh_frame");
    Elf_Scn *index = sprof_elf_section(elf, ".eh_frame_hdr");
    GElf_Shdr frames_header;
    GElf_Shdr index_header;
    if (elf_ndxscn(index) > elf_ndxscn(frames) && gelf_getshdr(frames, &frames_header) &&
        gelf_getshdr(index, &index_header)) {
        gelf_update_shdr(frames, &index_header);
        gelf_update_shdr(index, &frames_header);
    }
}
