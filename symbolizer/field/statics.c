#include "field/statics.h"

#include "field/arch.h"
#include "field/survey.h"

enum {
    THREAD_CONTROL_SIZE = 16, /* where TLS lies above it */
    MAX_IMPORTS = 1 << 24
};

static const uint64_t import_size = UINT64_C(1) << 32;

static uint64_t address_of(const GElf_Sym *symbol)
{
    return symbol->st_value + (GELF_ST_TYPE(symbol->st_info) == STT_TLS ? SPROF_TLS_START : 0);
}

static bool add_object(struct sprof_statics *statics, const char *name, uint64_t start,
                       uint64_t size)
{
    struct sprof_range range = {start, start + size, (uint32_t)statics->symbols.count, 0};
    return sprof_vec_push(&statics->symbols, name) && sprof_ranges_add(&statics->objects, range);
}

static bool read_objects(struct sprof_statics *statics, Elf *elf)
{
    struct sprof_elf_symbols symbols = sprof_elf_symbols_of(elf);
    GElf_Sym symbol;
    for (const char *name; (name = sprof_elf_next_symbol(&symbols, &symbol));) {
        int type = GELF_ST_TYPE(symbol.st_info);
        if ((type == STT_OBJECT || type == STT_TLS) &&
            !add_object(statics, name, address_of(&symbol), symbol.st_size))
            return false;
    }
    return true;
}

static void read_segments(struct sprof_statics *statics, Elf *elf)
{
    GElf_Ehdr header;
    bool is_fixed = gelf_getehdr(elf, &header) && header.e_type == ET_EXEC;
    statics->thread_pointer = SPROF_TLS_START;
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
        if (segment.p_type == PT_LOAD && is_fixed) {
            statics->fixed.start = statics->fixed.end ? statics->fixed.start : segment.p_vaddr;
            statics->fixed.end = segment.p_vaddr + segment.p_memsz;
        } else if (segment.p_type == PT_TLS) {
            uint64_t mask = SPROF_MAX(segment.p_align, 1) - 1;
            statics->thread_pointer += sprof_host_abi.has_tls_below
                                           ? (segment.p_memsz + mask) & ~mask
                                           : -((THREAD_CONTROL_SIZE + mask) & ~mask);
        }
    }
}

/* `rest` is the GOT from the entry on. False for a kind that is of no use. */
static bool read_entry(const GElf_Rela *relocation, GElf_Sym symbol, struct sprof_cursor rest,
                       struct sprof_got_entry *entry)
{
    uint64_t index = GELF_R_SYM(relocation->r_info);
    uint64_t type = GELF_R_TYPE(relocation->r_info);
    *entry = (struct sprof_got_entry){
        relocation->r_offset, symbol.st_value + (uint64_t)relocation->r_addend, SPROF_GOT_ADDRESS};
    if (type == sprof_host_abi.relocations.relative || type == sprof_host_abi.relocations.address)
        return true;
    entry->target += SPROF_TLS_START;
    if (type == sprof_host_abi.relocations.tls_module) {
        sprof_cursor_u64(&rest);
        entry->target += index ? 0 : sprof_cursor_u64(&rest);
        entry->kind = SPROF_GOT_TLS_INDEX;
        return true;
    }
    bool is_descriptor = type == sprof_host_abi.relocations.tls_descriptor;
    entry->kind = is_descriptor ? SPROF_GOT_TLS_DESCRIPTOR : SPROF_GOT_THREAD_OFFSET;
    return is_descriptor || type == sprof_host_abi.relocations.thread_offset;
}

static bool add_relocation(struct sprof_statics *statics, Elf *elf, Elf_Scn *symbols,
                           const GElf_Rela *relocation, struct sprof_cursor rest)
{
    GElf_Sym symbol = {0};
    GElf_Shdr header;
    uint64_t index = GELF_R_SYM(relocation->r_info);
    if (index && (index > MAX_IMPORTS || !gelf_getshdr(symbols, &header) ||
                  !gelf_getsym(elf_getdata(symbols, NULL), (int)index, &symbol)))
        return true;
    if (index && symbol.st_shndx == SHN_UNDEF) {
        const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);
        if (!name || GELF_R_TYPE(relocation->r_info) != sprof_host_abi.relocations.address)
            return true;
        symbol.st_value = SPROF_IMPORT_START + 2 * index * import_size;
        if (!add_object(statics, name, symbol.st_value, import_size))
            return false;
    }
    struct sprof_got_entry entry;
    return !read_entry(relocation, symbol, rest, &entry) || sprof_vec_push(&statics->got, entry);
}

static bool read_got(struct sprof_statics *statics, Elf *elf, Elf_Scn *got)
{
    GElf_Shdr bounds;
    if (!gelf_getshdr(got, &bounds))
        return true;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header) || header.sh_type != SHT_RELA ||
            !(header.sh_flags & SHF_ALLOC))
            continue;
        Elf_Data *data = elf_getdata(section, NULL);
        GElf_Rela relocation;
        for (int i = 0; gelf_getrela(data, i, &relocation); i++) {
            uint64_t position = relocation.r_offset - bounds.sh_addr;
            if (position >= bounds.sh_size)
                continue;
            struct sprof_cursor rest = sprof_section_bytes(got);
            sprof_cursor_bytes(&rest, position);
            if (!add_relocation(statics, elf, elf_getscn(elf, header.sh_link), &relocation, rest))
                return false;
        }
    }
    return true;
}

static int by_address(const void *left, const void *right)
{
    const struct sprof_got_entry *a = left;
    const struct sprof_got_entry *b = right;
    return SPROF_COMPARE(a->address, b->address);
}

bool sprof_statics_read(struct sprof_statics *statics, const struct sprof_object *file,
                        const struct sprof_object *debug)
{
    read_segments(statics, file->elf);
    bool is_apart = sprof_object_section_of_type(debug, SHT_SYMTAB);
    bool ok = read_objects(statics, is_apart ? debug->elf : file->elf) &&
              read_got(statics, file->elf, sprof_elf_section(file->elf, ".got")) &&
              read_got(statics, file->elf, sprof_elf_section(file->elf, ".got.plt"));
    sprof_vec_sort(&statics->got, by_address);
    return ok && sprof_ranges_seal(&statics->objects);
}

void sprof_statics_clear(struct sprof_statics *statics)
{
    sprof_ranges_free(&statics->objects);
    sprof_vec_free(&statics->symbols);
    sprof_vec_free(&statics->got);
}

const struct sprof_got_entry *sprof_got_entry_at(const struct sprof_statics *statics,
                                                 uint64_t address)
{
    size_t count = sprof_vec_count_up_to(&statics->got, address, address);
    const struct sprof_got_entry *entries = statics->got.items;
    return count > 0 && entries[count - 1].address == address ? &entries[count - 1] : NULL;
}
