#include "resolve/package.h"

#include <dwarf.h>

#include "resolve/guard.h"

enum part {
    INFO,
    ABBREV,
    STR_OFFSETS,
    RNGLISTS,
    LOCLISTS,
    LOC,
    STR,
    ADDR,
    RANGES,
    PART_COUNT
};

enum {
    NAME_SIZE = 24,
    FIRST_PART_SECTION = 2,
    GNU_INDEX_VERSION = 2,
    INDEX_VERSION = 5
};

static const struct {
    char name[NAME_SIZE];
    const char *in_package; /* NULL when it comes from the skeleton's file */
    uint32_t column;        /* in the index; 0 when all units share it */
} parts[PART_COUNT] = {
    [INFO] = {".debug_info", "info.dwo", DW_SECT_INFO},
    [ABBREV] = {".debug_abbrev", "abbrev.dwo", DW_SECT_ABBREV},
    [STR_OFFSETS] = {".debug_str_offsets", "str_offsets.dwo", DW_SECT_STR_OFFSETS},
    [RNGLISTS] = {".debug_rnglists", "rnglists.dwo", DW_SECT_RNGLISTS},
    [LOCLISTS] = {".debug_loclists", "loclists.dwo", DW_SECT_LOCLISTS},
    [LOC] = {".debug_loc", "loc.dwo", DW_SECT_LOCLISTS},
    [STR] = {".debug_str", "str.dwo", 0},
    [ADDR] = {".debug_addr", NULL, 0},
    [RANGES] = {".debug_ranges", NULL, 0},
};

/* An ELF file of headers, whose sections are then pointed at the parts. */
struct shell {
    Elf64_Ehdr header;
    Elf64_Shdr sections[FIRST_PART_SECTION + PART_COUNT];
    char names[1 + PART_COUNT][NAME_SIZE];
};

void sprof_package_add(struct sprof_package *package, struct sprof_object *file,
                       struct sprof_findings *findings)
{
    for (size_t i = 0; i < PART_COUNT; i++) {
        if (parts[i].in_package)
            sprof_object_debug_bytes(file, parts[i].in_package);
    }
    sprof_object_release_fd(file);
    if (!sprof_allocated(findings, sprof_vec_push(&package->files, *file)))
        sprof_object_close(file);
}

static uint64_t item(struct sprof_cursor table, uint64_t index, size_t size)
{
    sprof_cursor_array(&table, index, size);
    return sprof_cursor_uint(&table, size);
}

/* Counts from 1, and gives 0 when the hash table lacks the id. */
static uint64_t find_row(struct sprof_cursor ids, struct sprof_cursor rows, uint64_t id)
{
    uint64_t count = ids.left / sizeof(id);
    uint64_t step = (id >> 32) | 1;
    for (uint64_t tries = 0; tries < count; tries++) {
        uint64_t slot = (id + tries * step) & (count - 1);
        uint64_t row = item(rows, slot, sizeof(uint32_t));
        if (row == 0 || item(ids, slot, sizeof(id)) == id)
            return row;
    }
    return 0;
}

static bool find_parts(struct sprof_object *file, uint64_t id, struct sprof_cursor *found)
{
    struct sprof_cursor index = sprof_object_debug_bytes(file, "cu_index");
    uint32_t version = sprof_cursor_u32(&index);
    uint64_t column_count = sprof_cursor_u32(&index);
    uint64_t row_count = sprof_cursor_u32(&index);
    uint64_t slot_count = sprof_cursor_u32(&index);
    struct sprof_cursor ids = sprof_cursor_slice(&index, slot_count * sizeof(id));
    struct sprof_cursor rows = sprof_cursor_slice(&index, slot_count * sizeof(uint32_t));
    uint64_t row = find_row(ids, rows, id);
    if ((version != GNU_INDEX_VERSION && version != INDEX_VERSION) || row == 0 || row > row_count ||
        column_count > index.left)
        return false;
    for (size_t i = 0; i < PART_COUNT; i++) {
        if (!parts[i].in_package)
            continue;
        struct sprof_cursor section = sprof_object_debug_bytes(file, parts[i].in_package);
        found[i] = parts[i].column ? sprof_cursor_over(NULL, 0) : section;
        /* A row of column ids, then each unit's offsets, then each unit's sizes. */
        for (uint64_t at = 0; parts[i].column && section.left && at < column_count; at++) {
            if (item(index, at, sizeof(uint32_t)) != parts[i].column)
                continue;
            sprof_cursor_bytes(&section, item(index, row * column_count + at, sizeof(uint32_t)));
            found[i] = sprof_cursor_slice(
                &section, item(index, (row_count + row) * column_count + at, sizeof(uint32_t)));
            break;
        }
    }
    /* libdw trusts a table of strings to end in a NUL. */
    return found[STR].left == 0 || found[STR].at[found[STR].left - 1] == '\0';
}

static struct sprof_cursor from_base(const struct sprof_object *debug, const char *section,
                                     Dwarf_Die *skeleton, unsigned name)
{
    struct sprof_cursor bytes = sprof_section_bytes(sprof_object_debug_section(debug, section));
    Dwarf_Attribute attribute;
    Dwarf_Word base;
    if (dwarf_formudata(dwarf_attr(skeleton, name, &attribute), &base) == 0)
        sprof_cursor_bytes(&bytes, base);
    return bytes;
}

static bool open_parts(struct sprof_object *unit, const struct sprof_cursor *found)
{
    struct shell *shell = sprof_arena_alloc(&unit->inflated, sizeof(*shell));
    if (!shell)
        return false;
    *shell = (struct shell){.header = {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64,
                                                   ELFDATA2LSB, EV_CURRENT},
                                       .e_version = EV_CURRENT,
                                       .e_shoff = offsetof(struct shell, sections),
                                       .e_shentsize = sizeof(Elf64_Shdr),
                                       .e_shnum = SPROF_COUNT_OF(shell->sections),
                                       .e_shstrndx = 1},
                            .sections[1] = {.sh_type = SHT_STRTAB,
                                            .sh_offset = offsetof(struct shell, names),
                                            .sh_size = sizeof(shell->names)}};
    for (size_t i = 0; i < PART_COUNT; i++) {
        memcpy(shell->names[1 + i], parts[i].name, NAME_SIZE);
        shell->sections[FIRST_PART_SECTION + i] =
            (Elf64_Shdr){.sh_name = (Elf64_Word)((1 + i) * NAME_SIZE),
                         .sh_type = found[i].left ? SHT_PROGBITS : SHT_NOBITS,
                         .sh_size = 1};
    }
    unit->elf = sprof_elf_from_memory(shell, sizeof(*shell));
    for (size_t i = 0; i < PART_COUNT; i++) {
        if (found[i].left &&
            !sprof_section_show(elf_getscn(unit->elf, FIRST_PART_SECTION + i), found[i]))
            return false;
    }
    unit->dwarf = dwarf_begin_elf(unit->elf, DWARF_C_READ, NULL);
    return unit->dwarf;
}

bool sprof_package_unit(struct sprof_package *package, const struct sprof_object *debug,
                        Dwarf_Die *skeleton, Dwarf_Die *unit, struct sprof_findings *findings)
{
    Dwarf_Half version;
    uint64_t id;
    if (dwarf_cu_info(skeleton->cu, &version, NULL, NULL, NULL, &id, NULL, NULL) != 0)
        return false;
    struct sprof_cursor found[PART_COUNT] = {
        [ADDR] = from_base(debug, "addr", skeleton,
                           version < INDEX_VERSION ? DW_AT_GNU_addr_base : DW_AT_addr_base),
        [RANGES] = from_base(debug, "ranges", skeleton, DW_AT_GNU_ranges_base)};
    size_t file = 0;
    while (file < package->files.count && !find_parts(&package->files.items[file], id, found))
        file++;
    if (file == package->files.count ||
        !sprof_allocated(findings, sprof_vec_push(&package->units, (struct sprof_object){0})))
        return false;
    struct sprof_object *object = &package->units.items[package->units.count - 1];
    if (!open_parts(object, found))
        return false;
    sprof_guard_dwarf(object->dwarf);
    Dwarf_CU *cu;
    Dwarf_Die die;
    uint64_t own_id;
    if (dwarf_get_units(object->dwarf, NULL, &cu, NULL, NULL, &die, NULL) != 0 || !die.addr ||
        dwarf_cu_info(cu, NULL, NULL, NULL, NULL, &own_id, NULL, NULL) != 0 || own_id != id)
        return false;
    *unit = die;
    return true;
}

void sprof_package_close(struct sprof_package *package)
{
    for (size_t i = 0; i < package->units.count; i++)
        sprof_object_close(&package->units.items[i]);
    for (size_t i = 0; i < package->files.count; i++)
        sprof_object_close(&package->files.items[i]);
    sprof_vec_free(&package->units);
    sprof_vec_free(&package->files);
}
