#include "resolve/binary.h"

#include <errno.h>

#include "resolve/binary_state.h"
#include "resolve/debug_files.h"
#include "resolve/guard.h"
#include "resolve/mini_debug.h"
#include "resolve/stand_in.h"
#include "resolve/stubs.h"
#include "support/elf_file.h"
#include "support/elf_sections.h"

static void open_image(struct sprof_binary *binary, enum sprof_identity_match match)
{
    const struct sprof_module *module = &binary->module;
    if (module->image)
        binary->file.elf = sprof_elf_from_memory(module->image, module->image_size);
    if (binary->file.elf)
        binary->condition.match = match;
}

static void open_without_binary(struct sprof_binary *binary, const struct sprof_search *search)
{
    const struct sprof_module *module = &binary->module;
    sprof_locate_debug_file(search, &binary->file, &binary->debug_file);
    /* Of a file that even the recorder could not open, the headers are all that is known. */
    if (binary->debug_file.elf || module->file_size == 0)
        open_image(binary, SPROF_MATCH_HEADERS_ONLY);
    if (!binary->file.elf && binary->debug_file.elf &&
        sprof_rebuild_headers(&binary->file, &binary->debug_file, search->findings))
        binary->condition.match = SPROF_MATCH_HEADERS_ONLY;
}

static void open_files(struct sprof_binary *binary, const struct sprof_search *search)
{
    struct sprof_condition *condition = &binary->condition;
    bool is_vdso = binary->module.kind == SPROF_MODULE_VDSO;
    condition->match =
        is_vdso ? SPROF_MATCH_UNREADABLE : sprof_locate_binary(search, &binary->file);
    condition->open_errno = errno;
    if (is_vdso)
        open_image(binary, SPROF_MATCH_VERIFIED);
    if (!binary->file.elf && !is_vdso)
        open_without_binary(binary, search);
    else if (binary->file.elf && !sprof_object_has_dwarf(&binary->file))
        sprof_locate_debug_file(search, &binary->file, &binary->debug_file);
}

static bool read_symbol_table(struct sprof_binary *binary, const struct sprof_object *source,
                              uint32_t type)
{
    Elf_Scn *table = sprof_object_section_of_type(source, type);
    sprof_symbols_read(&binary->symbols, source->elf, table, &binary->condition.findings);
    return table;
}

static bool read_stripped_symbols(struct sprof_binary *binary)
{
    read_symbol_table(binary, &binary->file, SHT_DYNSYM);
    return sprof_symbols_read_go(&binary->symbols, binary->file.elf, &binary->condition.findings) ||
           (sprof_open_mini_debug_info(&binary->file, &binary->mini_debug_info,
                                       &binary->condition.findings) &&
            read_symbol_table(binary, &binary->mini_debug_info, SHT_SYMTAB));
}

static void read_symbols(struct sprof_binary *binary)
{
    struct sprof_findings *findings = &binary->condition.findings;
    binary->condition.has_symbol_table =
        read_symbol_table(binary, &binary->debug_file, SHT_SYMTAB) ||
        read_symbol_table(binary, &binary->file, SHT_SYMTAB) || read_stripped_symbols(binary);
    sprof_symbols_seal(&binary->symbols, findings);
    if (binary->module.kind == SPROF_MODULE_VDSO)
        sprof_name_jump_targets(&binary->symbols, &binary->file, findings);
    sprof_name_plt_entries(&binary->symbols, binary->file.elf, findings);
}

/* Linkers leave the DWARF of discarded code at or near address 0, below all that is real. */
static uint64_t find_code_start(Elf *elf)
{
    uint64_t start = UINT64_MAX;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        if (gelf_getshdr(section, &header) && (header.sh_flags & SHF_EXECINSTR))
            start = SPROF_MIN(start, header.sh_addr);
    }
    return SPROF_MAX(start, 1);
}

static void index_dwarf(struct sprof_binary *binary, const struct sprof_search *search)
{
    struct sprof_findings *findings = &binary->condition.findings;
    struct sprof_object *debug = binary->debug_file.elf ? &binary->debug_file : &binary->file;
    if (!sprof_object_has_dwarf(debug) || !sprof_object_load_dwarf(debug, findings) ||
        !sprof_locate_shared_debug_file(search, debug, &binary->shared_debug_file))
        return;
    binary->units = (struct sprof_units){.debug = debug,
                                         .shared = &binary->shared_debug_file,
                                         .package = &binary->package,
                                         .findings = findings,
                                         .code_start = find_code_start(debug->elf)};
    binary->describer = (struct sprof_describer){
        .units = &binary->units, .symbols = &binary->symbols, .functions = &binary->functions};
    sprof_units_index(&binary->units);
    if (binary->units.has_skeletons)
        sprof_locate_packages(search, debug, &binary->package);
    binary->condition.has_dwarf = binary->units.by_address.all.count > 0;
}

/* libelf reads a file that was cut short as one without sections. */
static bool has_lost_sections(const struct sprof_object *file)
{
    if (sprof_elf_has_restored_sections(file->elf)) {
        struct sprof_cursor real_header = sprof_object_bytes(file);
        sprof_cursor_bytes(&real_header, offsetof(Elf64_Ehdr, e_shoff));
        return sprof_cursor_u64(&real_header) != 0;
    }
    GElf_Ehdr header;
    return !gelf_getehdr(file->elf, &header) ||
           (header.e_shoff != 0 && !elf_nextscn(file->elf, NULL));
}

struct opening {
    struct sprof_binary *binary;
    struct sprof_finder *finder;
};

static void read_files(void *context)
{
    const struct opening *opening = context;
    struct sprof_binary *binary = opening->binary;
    struct sprof_search search = {opening->finder, &binary->module, &binary->condition.findings,
                                  .may_download = !binary->packed.has_lines};
    open_files(binary, &search);
    if (!binary->file.elf)
        return;
    binary->condition.findings.corrupt = has_lost_sections(&binary->file);
    binary->condition.is_go = sprof_elf_section(binary->file.elf, ".go.buildinfo");
    read_symbols(binary);
    index_dwarf(binary, &search);
    sprof_object_release_fd(&binary->file);
    sprof_object_release_fd(&binary->debug_file);
    sprof_object_release_fd(&binary->shared_debug_file);
}

struct sprof_binary *sprof_binary_open_packed(const struct sprof_module *module,
                                              struct sprof_finder *finder,
                                              struct sprof_packed *packed)
{
    struct sprof_binary *binary = sprof_packed_seal(packed) ? calloc(1, sizeof(*binary)) : NULL;
    if (!binary)
        return NULL;
    binary->module = *module;
    binary->packed = *packed;
    *packed = (struct sprof_packed){0};
    /* What was packed is never mixed with a file that cannot prove to be the same. */
    if ((!binary->packed.note || sprof_module_has_identity(module)) &&
        !sprof_run_guarded(&binary->condition.findings, read_files,
                           &(struct opening){binary, finder})) {
        sprof_binary_close(binary);
        return NULL;
    }
    /* Debug information that was missing then may be here now. */
    if (binary->packed.note && binary->condition.has_dwarf && !binary->condition.findings.corrupt &&
        !binary->packed.has_lines)
        sprof_packed_free(&binary->packed);
    return binary;
}

struct sprof_binary *sprof_binary_open(const struct sprof_module *module,
                                       const struct sprof_resolver_options *options)
{
    struct sprof_finder finder;
    sprof_finder_init(&finder, options);
    struct sprof_binary *binary =
        sprof_binary_open_packed(module, &finder, &(struct sprof_packed){0});
    sprof_finder_clear(&finder);
    return binary;
}

bool sprof_binary_is_packed(const struct sprof_binary *binary)
{
    return binary->packed.note;
}

bool sprof_binary_has_lines(const struct sprof_binary *binary)
{
    return binary->packed.note ? binary->packed.has_lines : binary->condition.has_dwarf;
}

struct sprof_units *sprof_binary_units(struct sprof_binary *binary)
{
    return binary->condition.has_dwarf ? &binary->units : NULL;
}

const struct sprof_object *sprof_binary_file(const struct sprof_binary *binary)
{
    return &binary->file;
}

uint64_t sprof_binary_modified_ns(const struct sprof_binary *binary)
{
    if (binary->module.modified_ns)
        return binary->module.modified_ns;
    return binary->packed.note ? binary->packed.modified_ns : binary->file.modified_ns;
}

void sprof_binary_close(struct sprof_binary *binary)
{
    if (!binary)
        return;
    /* libdw may have been left midway, and a leak is better than a crash. */
    if (binary->condition.findings.out_of_memory) {
        binary->file.dwarf = binary->debug_file.dwarf = binary->shared_debug_file.dwarf = NULL;
        for (size_t i = 0; i < binary->package.units.count; i++)
            binary->package.units.items[i].dwarf = NULL;
    }
    sprof_map_clear(&binary->describer.by_origin);
    sprof_units_free(&binary->units);
    sprof_ranges_free(&binary->bounds);
    sprof_packed_free(&binary->packed);
    sprof_symbols_free(&binary->symbols);
    sprof_symbols_free(&binary->sizeless);
    sprof_functions_free(&binary->functions);
    sprof_package_close(&binary->package);
    sprof_object_close(&binary->file);
    sprof_object_close(&binary->debug_file);
    sprof_object_close(&binary->shared_debug_file);
    sprof_object_close(&binary->mini_debug_info);
    free(binary);
}

bool sprof_binary_address_of(const struct sprof_binary *binary, uint64_t file_offset,
                             uint64_t *elf_addr)
{
    return sprof_packed_address_of(&binary->packed, file_offset, elf_addr) ||
           (binary->file.elf && sprof_elf_addr_of_offset(binary->file.elf, file_offset, elf_addr));
}

bool sprof_binary_code(const struct sprof_binary *binary, uint64_t file_offset,
                       struct sprof_machine_code *code)
{
    GElf_Ehdr header;
    if (binary->condition.match == SPROF_MATCH_HEADERS_ONLY ||
        !gelf_getehdr(binary->file.elf, &header) ||
        !sprof_elf_addr_of_offset(binary->file.elf, file_offset, &code->elf_addr))
        return sprof_packed_code(&binary->packed, file_offset, code);
    code->machine = header.e_machine;
    code->bytes = sprof_object_bytes(&binary->file);
    return sprof_cursor_bytes(&code->bytes, file_offset) && code->bytes.left > 0;
}

bool sprof_binary_note(const struct sprof_binary *binary, struct sprof_error *note)
{
    if (binary->packed.note || binary->packed.is_corrupt)
        return sprof_note_packed(&binary->module, &binary->packed, note);
    return sprof_note_binary(&binary->module, &binary->condition, note);
}
