#include "resolve/stubs.h"

#include "resolve/arch.h"

/* Linkers make entries of several sizes, and not all of them say which. */
enum {
    SMALL_ENTRY = 8
};

struct plt_reader {
    struct sprof_symbols *symbols;
    Elf *elf;
    unsigned machine;
    struct sprof_map entries; /* struct sprof_range by GOT slot */
    SPROF_VEC(struct sprof_symbol) stubs;
};

static unsigned machine_of(Elf *elf)
{
    GElf_Ehdr header;
    return gelf_getehdr(elf, &header) ? header.e_machine : EM_NONE;
}

static bool find_entries(struct plt_reader *reader, Elf_Scn *section)
{
    GElf_Shdr header;
    if (!gelf_getshdr(section, &header))
        return true;
    struct sprof_cursor code = sprof_section_bytes(section);
    struct sprof_range *previous = NULL;
    for (uint64_t address = header.sh_addr; code.left > 0; address += SMALL_ENTRY) {
        uint64_t slot = sprof_arch_stub_slot(reader->machine, code, address);
        if (slot) {
            if (previous)
                previous->end = SPROF_MIN(previous->end, address);
            previous = sprof_map_put(&reader->entries, &slot, sizeof(slot), NULL);
            if (!previous)
                return false;
            previous->start = address;
            previous->end = address + SPROF_MIN(code.left, sprof_arch_max_stub_size);
        }
        sprof_cursor_bytes(&code, SMALL_ENTRY);
    }
    return true;
}

static const char *name_of_target(const struct plt_reader *reader, Elf_Scn *table,
                                  const GElf_Rela *relocation)
{
    int index = (int)GELF_R_SYM(relocation->r_info);
    if (index == 0) {
        /* The slot is filled by calling an ifunc of this same binary. */
        uint64_t address = (uint64_t)relocation->r_addend;
        const struct sprof_symbol *ifunc = sprof_symbols_find(reader->symbols, address);
        return ifunc && ifunc->is_ifunc && ifunc->start == address ? ifunc->name : NULL;
    }
    GElf_Shdr header;
    GElf_Sym symbol;
    if (!gelf_getshdr(table, &header) || !gelf_getsym(elf_getdata(table, NULL), index, &symbol))
        return NULL;
    return elf_strptr(reader->elf, header.sh_link, symbol.st_name);
}

static bool name_entries(struct plt_reader *reader, Elf_Scn *section)
{
    GElf_Shdr header;
    if (!gelf_getshdr(section, &header) || header.sh_type != SHT_RELA ||
        !(header.sh_flags & SHF_ALLOC))
        return true;
    Elf_Data *data = elf_getdata(section, NULL);
    Elf_Scn *table = elf_getscn(reader->elf, header.sh_link);
    GElf_Rela relocation;
    for (int i = 0; gelf_getrela(data, i, &relocation); i++) {
        const struct sprof_range *entry =
            sprof_map_find(&reader->entries, &relocation.r_offset, sizeof(relocation.r_offset));
        const char *name = entry ? name_of_target(reader, table, &relocation) : NULL;
        if (name && name[0] &&
            !sprof_vec_push(&reader->stubs, (struct sprof_symbol){.name = name,
                                                                  .start = entry->start,
                                                                  .size = entry->end - entry->start,
                                                                  .is_stub = true}))
            return false;
    }
    return true;
}

void sprof_name_plt_entries(struct sprof_symbols *symbols, Elf *elf,
                            struct sprof_findings *findings)
{
    static const char *const tables[] = {".plt", ".plt.sec", ".plt.got", ".iplt"};
    struct plt_reader reader = {symbols, elf, machine_of(elf),
                                .entries = SPROF_MAP_OF(struct sprof_range)};
    bool ok = true;
    for (size_t i = 0; ok && i < SPROF_COUNT_OF(tables); i++)
        ok = find_entries(&reader, sprof_elf_section(elf, tables[i]));
    for (Elf_Scn *section = NULL; ok && (section = elf_nextscn(elf, section));)
        ok = name_entries(&reader, section);
    for (size_t i = 0; ok && i < reader.stubs.count; i++)
        ok = sprof_vec_push(&symbols->all, reader.stubs.items[i]);
    sprof_allocated(findings, ok);
    sprof_map_clear(&reader.entries);
    sprof_vec_free(&reader.stubs);
    sprof_symbols_seal(symbols, findings);
}

static uint64_t jump_target(const struct sprof_object *binary, const struct sprof_symbol *symbol)
{
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(binary->elf, i, &segment); i++) {
        if (segment.p_type == PT_LOAD && symbol->start - segment.p_vaddr < segment.p_filesz) {
            struct sprof_cursor file = sprof_object_bytes(binary);
            sprof_cursor_bytes(&file, symbol->start - segment.p_vaddr + segment.p_offset);
            return sprof_arch_jump_target(machine_of(binary->elf),
                                          sprof_cursor_slice(&file, symbol->size), symbol->start);
        }
    }
    return 0;
}

void sprof_name_jump_targets(struct sprof_symbols *symbols, const struct sprof_object *binary,
                             struct sprof_findings *findings)
{
    struct target {
        struct sprof_symbol symbol;
        size_t entry_count;
    };
    struct sprof_map targets = SPROF_MAP_OF(struct target);
    for (size_t i = 0; i < symbols->all.count; i++) {
        const struct sprof_symbol *entry = &symbols->all.items[i];
        uint64_t address = jump_target(binary, entry);
        if (!address || sprof_symbols_find(symbols, address))
            continue;
        struct target *target = sprof_map_put(&targets, &address, sizeof(address), NULL);
        if (!sprof_allocated(findings, target))
            break;
        target->symbol = (struct sprof_symbol){.name = entry->name, .start = address};
        target->entry_count++;
    }
    for (size_t i = 0; i < sprof_map_count(&targets); i++) {
        const struct target *target = sprof_map_at(&targets, i);
        if (target->entry_count == 1)
            sprof_allocated(findings, sprof_vec_push(&symbols->all, target->symbol));
    }
    sprof_map_clear(&targets);
    sprof_symbols_seal(symbols, findings);
}
