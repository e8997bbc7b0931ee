#include "resolve/symbols.h"

#include "resolve/names.h"
#include "support/go_table.h"

static bool is_code(Elf *elf, const GElf_Sym *symbol)
{
    int type = GELF_ST_TYPE(symbol->st_info);
    if (symbol->st_shndx == SHN_UNDEF || symbol->st_shndx == SHN_ABS)
        return false;
    if (type == STT_FUNC || type == STT_GNU_IFUNC)
        return true;
    /* Assembly often leaves out the type; a local label without a size is only a branch target. */
    GElf_Shdr section;
    return type == STT_NOTYPE && (symbol->st_size || GELF_ST_BIND(symbol->st_info) != STB_LOCAL) &&
           gelf_getshdr(elf_getscn(elf, symbol->st_shndx), &section) &&
           (section.sh_flags & SHF_EXECINSTR) &&
           symbol->st_value - section.sh_addr < section.sh_size;
}

void sprof_symbols_read(struct sprof_symbols *symbols, Elf *elf, Elf_Scn *table,
                        struct sprof_findings *findings)
{
    GElf_Shdr header;
    if (!gelf_getshdr(table, &header))
        return;
    Elf_Data *data = elf_getdata(table, NULL);
    findings->corrupt |= !data;
    uint32_t source = 0;
    const char *file = NULL;
    GElf_Sym entry;
    for (int i = 0; gelf_getsym(data, i, &entry); i++) {
        if (GELF_ST_TYPE(entry.st_info) == STT_FILE) {
            source++;
            file = elf_strptr(elf, header.sh_link, entry.st_name);
        }
        if (!is_code(elf, &entry))
            continue;
        uint8_t binding = GELF_ST_BIND(entry.st_info);
        struct sprof_symbol symbol = {.name = elf_strptr(elf, header.sh_link, entry.st_name),
                                      .start = entry.st_value,
                                      .size = entry.st_size,
                                      .source = binding == STB_LOCAL ? source : 0,
                                      .binding = binding,
                                      .is_ifunc = GELF_ST_TYPE(entry.st_info) == STT_GNU_IFUNC};
        symbol.listed =
            (struct sprof_listed_symbol){symbol.name, symbol.source ? file : NULL, (uint32_t)i};
        findings->corrupt |= !symbol.name;
        if (symbol.name && symbol.name[0] &&
            !sprof_allocated(findings, sprof_vec_push(&symbols->all, symbol)))
            return;
    }
}

bool sprof_symbols_read_go(struct sprof_symbols *symbols, Elf *elf, struct sprof_findings *findings)
{
    struct sprof_go_table table = sprof_go_table_of(elf);
    for (size_t i = 0; i < table.count; i++) {
        struct sprof_go_function function;
        if (!sprof_go_function(&table, i, &function))
            continue;
        struct sprof_symbol symbol = {.name = function.name,
                                      .start = function.start,
                                      .size = function.end - function.start,
                                      .binding = STB_GLOBAL};
        if (!sprof_allocated(findings, sprof_vec_push(&symbols->all, symbol)))
            break;
    }
    return table.count > 0;
}

/* Lower for the alias that people call a function by. */
static uint64_t obscurity(const struct sprof_symbol *symbol)
{
    /* The vDSO's prefixes keep its functions apart from the libc functions that call them. */
    const char *name = symbol->name;
    bool is_vdso = strncmp(name, "__vdso_", strlen("__vdso_")) == 0;
    size_t length = sprof_symbol_stem_length(name);
    const bool flaws[] = {!symbol->is_stub,
                          symbol->size == 0,
                          name[length] == '@' && name[length + 1] != '@', /* an old version */
                          name[0] == '_' && !is_vdso,
                          symbol->binding == STB_LOCAL,
                          symbol->binding == STB_WEAK};
    uint64_t score = 0;
    for (size_t i = 0; i < SPROF_COUNT_OF(flaws); i++)
        score = score * 2 + flaws[i];
    return score << 32 | length;
}

static int by_start_then_best(const void *left, const void *right)
{
    const struct sprof_symbol *a = left;
    const struct sprof_symbol *b = right;
    if (a->start != b->start)
        return SPROF_COMPARE(a->start, b->start);
    uint64_t a_obscurity = obscurity(a);
    uint64_t b_obscurity = obscurity(b);
    return a_obscurity != b_obscurity ? SPROF_COMPARE(a_obscurity, b_obscurity)
                                      : strcmp(a->name, b->name);
}

/* Linkers also fold unrelated functions, so an alias counts only if it decorates the best name. */
static bool note_alias(struct sprof_symbols *symbols, const char *alias, const char *best)
{
    size_t length = sprof_symbol_stem_length(alias);
    if (alias[0] != '_' || sprof_symbol_is_mangled(alias) ||
        !memmem(alias + 1, length - 1, best, sprof_symbol_stem_length(best)))
        return true;
    symbols->public_names.value_size = sizeof(const char *);
    const char **public_name =
        (const char **)sprof_map_put(&symbols->public_names, alias, length, NULL);
    if (public_name)
        *public_name = best;
    return public_name;
}

static bool is_listed_before(const struct sprof_symbol *alias, const struct sprof_symbol *best)
{
    return alias->listed.name && alias->size == best->size &&
           (!best->listed.name || alias->listed.index < best->listed.index);
}

static bool keep_alias(struct sprof_symbols *symbols, const struct sprof_symbol *alias,
                       const struct sprof_symbol *best)
{
    return alias->size == 0 || alias->size != best->size || best->is_stub || best->is_ifunc ||
           sprof_vec_push(&symbols->aliases,
                          (struct sprof_alias){alias->name, alias->start, alias->binding});
}

static int by_start_then_name(const void *left, const void *right)
{
    const struct sprof_alias *a = left;
    const struct sprof_alias *b = right;
    return a->start != b->start ? SPROF_COMPARE(a->start, b->start) : strcmp(a->name, b->name);
}

void sprof_symbols_seal(struct sprof_symbols *symbols, struct sprof_findings *findings)
{
    sprof_vec_sort(&symbols->all, by_start_then_best);
    sprof_ranges_free(&symbols->ranges);
    struct sprof_symbol *all = symbols->all.items;
    uint32_t kept = 0;
    bool ok = true;
    for (size_t i = 0; ok && i < symbols->all.count; i++) {
        struct sprof_symbol *best = kept ? &all[kept - 1] : NULL;
        if (best && best->start == all[i].start && all[i].size <= best->size) {
            best->is_ifunc |= all[i].is_ifunc;
            if (is_listed_before(&all[i], best))
                best->listed = all[i].listed;
            ok = note_alias(symbols, all[i].name, best->name) && keep_alias(symbols, &all[i], best);
            continue;
        }
        all[kept] = all[i];
        uint64_t end = all[kept].start + SPROF_MAX(all[kept].size, 1);
        ok =
            sprof_ranges_add(&symbols->ranges, (struct sprof_range){all[kept].start, end, kept, 0});
        kept++;
    }
    symbols->all.count = kept;
    sprof_vec_sort(&symbols->aliases, by_start_then_name);
    sprof_allocated(findings, sprof_ranges_seal(&symbols->ranges) && ok);
}

struct sprof_symbol *sprof_symbols_find(const struct sprof_symbols *symbols, uint64_t address)
{
    const struct sprof_range *range = sprof_ranges_find(&symbols->ranges, address);
    return range ? &symbols->all.items[range->value] : NULL;
}

const char *sprof_symbols_public_name(const struct sprof_symbols *symbols, const char *name)
{
    const char *const *found = (const char *const *)sprof_map_find(&symbols->public_names, name,
                                                                   sprof_symbol_stem_length(name));
    return found ? *found : name;
}

static bool is_part(const struct sprof_symbol *symbol)
{
    return symbol->name[sprof_symbol_stem_length(symbol->name)] == '.';
}

static void make_local_key(struct sprof_name *key, const struct sprof_symbol *symbol)
{
    sprof_name_clear(key);
    sprof_name_append(key, (const char *)&symbol->source, sizeof(symbol->source));
    sprof_name_append(key, symbol->name, sprof_symbol_stem_length(symbol->name));
}

uint32_t sprof_symbols_scope(struct sprof_symbols *symbols, const struct sprof_symbol *symbol,
                             struct sprof_findings *findings)
{
    if (!symbol->source || !is_part(symbol))
        return symbol->source;
    /* Parts are local even when their function is not, so look for it in the same source. */
    struct sprof_name key;
    bool is_filled = sprof_map_count(&symbols->local_functions) > 0;
    for (size_t i = 0; !is_filled && i < symbols->all.count; i++) {
        const struct sprof_symbol *other = &symbols->all.items[i];
        make_local_key(&key, other);
        if (!is_part(other))
            sprof_allocated(findings,
                            sprof_map_put(&symbols->local_functions, key.text, key.length, NULL));
    }
    make_local_key(&key, symbol);
    return sprof_map_find(&symbols->local_functions, key.text, key.length) ? symbol->source : 0;
}

void sprof_symbols_free(struct sprof_symbols *symbols)
{
    sprof_vec_free(&symbols->all);
    sprof_vec_free(&symbols->aliases);
    sprof_ranges_free(&symbols->ranges);
    sprof_map_clear(&symbols->public_names);
    sprof_map_clear(&symbols->local_functions);
}
