#include "sprof/entries.h"

#include <dlfcn.h>
#include <errno.h>
#include <inttypes.h>
#include <link.h>
#include <stdio.h>

#include "entries/inlined.h"
#include "entries/matching.h"
#include "resolve/names.h"

enum {
    MOST_LISTED = 5,
    OLD_VERSION = 0x8000
};

struct lookup {
    const char *path;
    char name[SPROF_MAX_NAME];
    const char *source; /* the end of a file's path, or NULL */
    struct sprof_binary *binary;
    struct sprof_symbols symbols; /* with all aliases */
    SPROF_VEC(const struct sprof_symbol *) found;
    enum sprof_fit fit;
    struct sprof_run *run;
    struct sprof_error *error;
};

/* A dynamic table keeps versions apart from names, so the old ones are dropped here. */
static void read_dynamic_symbols(struct lookup *lookup)
{
    struct sprof_object *file = &lookup->binary->file;
    struct sprof_symbols *symbols = &lookup->symbols;
    sprof_symbols_read(symbols, file->elf, sprof_object_section_of_type(file, SHT_DYNSYM),
                       &lookup->binary->condition.findings);
    Elf_Data *versions = elf_getdata(sprof_object_section_of_type(file, SHT_GNU_versym), NULL);
    size_t kept = 0;
    for (size_t i = 0; i < symbols->all.count; i++) {
        GElf_Versym version = 0;
        gelf_getversym(versions, (int)symbols->all.items[i].listed.index, &version);
        if (!(version & OLD_VERSION))
            symbols->all.items[kept++] = symbols->all.items[i];
    }
    symbols->all.count = kept;
}

static void read_symbols(struct lookup *lookup)
{
    struct sprof_binary *binary = lookup->binary;
    struct sprof_findings *findings = &binary->condition.findings;
    read_dynamic_symbols(lookup);
    const struct sprof_object *sources[] = {&binary->debug_file, &binary->file,
                                            &binary->mini_debug_info};
    for (size_t i = 0; i < SPROF_COUNT_OF(sources); i++) {
        Elf_Scn *table = sprof_object_section_of_type(sources[i], SHT_SYMTAB);
        sprof_symbols_read(&lookup->symbols, sources[i]->elf, table, findings);
        if (table)
            return;
    }
    sprof_symbols_read_go(&lookup->symbols, binary->file.elf, findings);
}

static const char *suffix_of(const struct sprof_symbol *symbol)
{
    return symbol->name + sprof_symbol_stem_length(symbol->name);
}

/* Code that was split off from a function, which is entered from its rest. */
static bool is_piece(const struct sprof_symbol *symbol)
{
    return strstr(suffix_of(symbol), ".cold") || strstr(suffix_of(symbol), ".part.");
}

static bool is_clone(const struct sprof_symbol *symbol)
{
    return *suffix_of(symbol) == '.';
}

/* A full table names an old version NAME@VERSION, and the present one NAME@@VERSION. */
static bool is_old_version(const struct sprof_symbol *symbol)
{
    return suffix_of(symbol)[0] == '@' && suffix_of(symbol)[1] != '@';
}

static const char *source_of(const struct lookup *lookup, const struct sprof_symbol *symbol)
{
    struct sprof_frame frames[SPROF_MAX_INLINE_FRAMES];
    uint32_t count = sprof_binary_resolve(lookup->binary, symbol->start, frames);
    const char *file = count > 0 ? frames[count - 1].file : NULL;
    if (file && *file)
        return file;
    return symbol->listed.file ? symbol->listed.file : "";
}

static bool is_in_source(const struct lookup *lookup, const struct sprof_symbol *symbol)
{
    if (!lookup->source)
        return true;
    const char *file = source_of(lookup, symbol);
    size_t start = strlen(file) - SPROF_MIN(strlen(file), strlen(lookup->source));
    return strcmp(file + start, lookup->source) == 0 && (start == 0 || file[start - 1] == '/');
}

static enum sprof_fit fit_of(const struct lookup *lookup, const struct sprof_symbol *symbol)
{
    enum sprof_fit fit = sprof_fit_of_symbol(symbol->name, lookup->name);
    if (fit == SPROF_FIT_NONE || strcmp(symbol->name, lookup->name) == 0)
        return fit != SPROF_FIT_NONE && is_in_source(lookup, symbol) ? fit : SPROF_FIT_NONE;
    if (is_old_version(symbol) || strstr(suffix_of(symbol), ".cold"))
        return SPROF_FIT_NONE;
    if (is_piece(symbol))
        return SPROF_FIT_INSIDE;
    return fit == SPROF_FIT_INSIDE || is_in_source(lookup, symbol) ? fit : SPROF_FIT_NONE;
}

/* Keeps the symbols that fit best, one for each address. False when memory runs out. */
static bool find_symbols(struct lookup *lookup)
{
    for (size_t i = 0; i < lookup->symbols.all.count; i++) {
        const struct sprof_symbol *symbol = &lookup->symbols.all.items[i];
        enum sprof_fit fit = fit_of(lookup, symbol);
        if (fit > lookup->fit) {
            lookup->fit = fit;
            lookup->found.count = 0;
        }
        bool is_wanted =
            fit != SPROF_FIT_NONE && fit == lookup->fit && lookup->found.count <= SPROF_MAX_ENTRIES;
        for (size_t other = 0; is_wanted && other < lookup->found.count; other++)
            is_wanted = lookup->found.items[other]->start != symbol->start;
        if (is_wanted && !sprof_vec_push(&lookup->found, symbol))
            return false;
    }
    return true;
}

/* Adds the symbols that were found to the error, each as it can be asked for. Always false. */
static bool list_found(const struct lookup *lookup, bool with_places)
{
    struct sprof_error *error = lookup->error;
    for (size_t i = 0; i < SPROF_MIN(lookup->found.count, MOST_LISTED); i++) {
        const struct sprof_symbol *symbol = lookup->found.items[i];
        struct sprof_name name;
        sprof_name_from_symbol(&name, symbol->name);
        const char *source =
            with_places && symbol->source ? basename(source_of(lookup, symbol)) : "";
        sprof_error_set(error, "%s%s %.120s%s%s", error->message, i > 0 ? ";" : "",
                        is_piece(symbol) ? symbol->name : name.text, *source ? "@" : "", source);
        if (with_places)
            sprof_error_set(error, "%s at 0x%" PRIx64, error->message, symbol->start);
    }
    return lookup->found.count > MOST_LISTED && sprof_fail(error, "%s; and more", error->message);
}

static bool refuse_unknown(struct lookup *lookup)
{
    size_t copies = 0;
    if (!sprof_count_inlined_copies(lookup->binary, lookup->name, &copies))
        return sprof_out_of_memory(lookup->error);
    if (copies > 0 && !lookup->source)
        return sprof_fail(lookup->error,
                          "%s is inlined wherever it is called, so it has no entry. Probe a "
                          "caller, or mark it noinline.",
                          lookup->name);
    sprof_error_set(lookup->error, "%s has no function %s%s%s%s%s", lookup->path, lookup->name,
                    lookup->source ? " from " : "", lookup->source ? lookup->source : "",
                    lookup->binary->condition.has_symbol_table
                        ? ""
                        : " among its exports, and is stripped: install its debug file",
                    lookup->found.count > 0 ? ". It has:" : "");
    return list_found(lookup, false);
}

/* Clones are local even when their function is not, so only locals can be namesakes. */
static bool are_one_function(const struct lookup *lookup)
{
    const struct sprof_symbol *first = lookup->found.items[0];
    size_t length = sprof_symbol_stem_length(first->name);
    size_t originals = 0;
    uint32_t source = 0;
    for (size_t i = 0; i < lookup->found.count; i++) {
        const struct sprof_symbol *symbol = lookup->found.items[i];
        originals += !is_clone(symbol) || strstr(suffix_of(symbol), ".lto_priv.") ||
                     strstr(suffix_of(symbol), ".__uniq.");
        if (sprof_symbol_stem_length(symbol->name) != length ||
            strncmp(symbol->name, first->name, length) != 0 ||
            (source != 0 && symbol->source != 0 && symbol->source != source))
            return false;
        source = symbol->source ? symbol->source : source;
    }
    return originals <= 1;
}

static bool add_entry(const struct lookup *lookup, uint64_t address,
                      struct sprof_entry_points *entries)
{
    if (entries->count == SPROF_MAX_ENTRIES)
        return sprof_fail(lookup->error, "it has over %d clones", SPROF_MAX_ENTRIES);
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(lookup->binary->file.elf, i, &segment); i++) {
        if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) &&
            address - segment.p_vaddr < segment.p_filesz) {
            entries->offsets[entries->count++] = address - segment.p_vaddr + segment.p_offset;
            return true;
        }
    }
    return sprof_fail(lookup->error, "%s has no code at 0x%" PRIx64, lookup->path, address);
}

/* A breakpoint inside an instruction would wreck the target. */
static bool add_address(const struct lookup *lookup, struct sprof_entry_points *entries)
{
    char *end;
    uint64_t address = strtoull(lookup->name, &end, 16);
    struct sprof_range bounds;
    if (*end != '\0' || !sprof_binary_bounds(lookup->binary, address, &bounds) ||
        bounds.start != address)
        return sprof_fail(lookup->error, "no function of %s starts at %s", lookup->path,
                          lookup->name);
    return add_entry(lookup, address, entries);
}

/* An ifunc's symbol is code that chooses among variants. sprof runs no code of the target's, so it
 * knows the choice only for the libraries that it has loaded itself. 0 for any other. */
static uint64_t chosen_variant(const char *path, const struct sprof_symbol *ifunc)
{
    void *library = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
    if (!library)
        return 0;
    char name[SPROF_MAX_NAME];
    snprintf(name, sizeof(name), "%.*s", (int)sprof_symbol_stem_length(ifunc->name), ifunc->name);
    void *code = dlsym(library, name);
    struct link_map *own = NULL;
    struct link_map *holder = NULL;
    Dl_info info;
    bool is_inside = code && dlinfo(library, RTLD_DI_LINKMAP, (void *)&own) == 0 &&
                     dladdr1(code, &info, (void **)&holder, RTLD_DL_LINKMAP) && holder == own;
    uint64_t address = is_inside ? (uintptr_t)code - own->l_addr : 0;
    dlclose(library);
    return address;
}

static bool noted(const struct lookup *lookup, bool is_noted)
{
    return is_noted || sprof_out_of_memory(lookup->error);
}

static bool add_ifunc(const struct lookup *lookup, struct sprof_entry_points *entries)
{
    uint64_t address = chosen_variant(lookup->path, lookup->found.items[0]);
    if (address == 0)
        return sprof_fail(lookup->error,
                          "%s is an ifunc, which only chooses among variants. Name the variant "
                          "that runs, as a recording shows it.",
                          lookup->name);
    const struct sprof_symbol *variant = sprof_binary_symbol(lookup->binary, address);
    return add_entry(lookup, address, entries) &&
           noted(lookup, sprof_run_note(lookup->run,
                                        "%s is an ifunc: probing %s, the variant that is chosen on "
                                        "this CPU and that other functions may share",
                                        lookup->name, variant ? variant->name : "unnamed code"));
}

/* Linkers and compilers fold functions whose code is the same. */
static bool note_aliases(const struct lookup *lookup, const struct sprof_symbol *symbol)
{
    struct sprof_name own;
    sprof_name_from_symbol(&own, symbol->name);
    for (size_t i = 0; i < lookup->symbols.all.count; i++) {
        const struct sprof_symbol *other = &lookup->symbols.all.items[i];
        if (other->start != symbol->start || other->size == 0)
            continue;
        struct sprof_name name;
        sprof_name_from_symbol(&name, other->name);
        if (!strstr(name.text, own.text) && !strstr(own.text, name.text))
            return sprof_run_note(lookup->run, "%s is the same code as %s, whose calls count too",
                                  lookup->name, name.text);
    }
    return true;
}

static bool note_unseen_calls(const struct lookup *lookup)
{
    const struct sprof_symbol *symbol = lookup->found.items[0];
    struct sprof_run *run = lookup->run;
    char stem[SPROF_MAX_NAME];
    snprintf(stem, sizeof(stem), "%.*s", (int)sprof_symbol_stem_length(symbol->name), symbol->name);
    size_t copies;
    bool noted =
        sprof_count_inlined_copies(lookup->binary, stem, &copies) && note_aliases(lookup, symbol);
    if (noted && copies > 0)
        noted =
            sprof_run_note(run, "%s is also inlined in %zu place%s, whose calls the probe misses",
                           lookup->name, copies, copies == 1 ? "" : "s");
    if (!lookup->binary->condition.has_dwarf)
        noted &= sprof_run_note(run,
                                "%s has no debug information to tell whether %s is also inlined; "
                                "the probe would miss such calls",
                                lookup->path, lookup->name);
    if (lookup->found.count > 1)
        noted &= sprof_run_note(run, "the compiler cloned %s; all %zu copies are probed",
                                lookup->name, lookup->found.count);
    if (sprof_elf_section(lookup->binary->file.elf, ".gopclntab"))
        noted &= sprof_run_note(run, "Go enters a function again after it has grown the stack or "
                                     "yielded there, which counts as one more call");
    return noted;
}

static bool find_entries(struct lookup *lookup, struct sprof_entry_points *entries)
{
    GElf_Ehdr header;
    if (!gelf_getehdr(lookup->binary->file.elf, &header) || header.e_type == ET_REL) {
        errno = lookup->binary->file.elf ? ENOEXEC : lookup->binary->condition.open_errno;
        return errno == ENOEXEC
                   ? sprof_fail(lookup->error, "%s is no ELF program or library", lookup->path)
                   : sprof_fail(lookup->error, "cannot read %s: %m", lookup->path);
    }
    if (strncasecmp(lookup->name, "0x", 2) == 0)
        return add_address(lookup, entries);
    read_symbols(lookup);
    if (lookup->binary->condition.findings.out_of_memory || !find_symbols(lookup))
        return sprof_out_of_memory(lookup->error);
    if (lookup->fit < SPROF_FIT_UNSCOPED)
        return refuse_unknown(lookup);
    if (!are_one_function(lookup)) {
        sprof_error_set(lookup->error,
                        "%s names several functions. Give one's name or address:", lookup->name);
        return list_found(lookup, true);
    }
    if (lookup->found.items[0]->is_ifunc)
        return add_ifunc(lookup, entries);
    for (size_t i = 0; i < lookup->found.count; i++)
        if (!add_entry(lookup, lookup->found.items[i]->start, entries))
            return false;
    return noted(lookup, note_unseen_calls(lookup));
}

bool sprof_find_entries(const char *path, const char *function, struct sprof_entry_points *entries,
                        struct sprof_run *run, struct sprof_error *error)
{
    struct lookup lookup = {.path = path, .run = run, .error = error};
    snprintf(lookup.name, sizeof(lookup.name), "%s", function);
    char *at = strchr(lookup.name, '@');
    if (at) {
        *at = '\0';
        lookup.source = at + 1;
    }
    entries->count = 0;
    lookup.binary =
        sprof_binary_open(&(struct sprof_module){.kind = SPROF_MODULE_FILE, .path = path}, NULL);
    bool is_found = lookup.binary ? find_entries(&lookup, entries) : sprof_out_of_memory(error);
    sprof_vec_free(&lookup.found);
    sprof_symbols_free(&lookup.symbols);
    sprof_binary_close(lookup.binary);
    return is_found;
}
