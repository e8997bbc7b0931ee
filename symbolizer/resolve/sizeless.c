#include "resolve/sizeless.h"

/* A symbol of any type among the code. */
struct mark {
    const char *name;
    uint64_t start;
    uint64_t size;
    uint64_t section_end;
    uint32_t source;
    uint8_t type;
    uint8_t binding;
};

struct marks {
    SPROF_VEC(struct mark) all;
    bool has_locals;
};

/* Those with "$" say whether code or data follows, on Arm. */
static bool is_internal(const char *name)
{
    return !name || name[0] == '\0' || name[0] == '$' || strncmp(name, ".L", strlen(".L")) == 0;
}

static bool read_marks(struct marks *marks, Elf *elf, Elf_Scn *table)
{
    GElf_Shdr header;
    Elf_Data *data = gelf_getshdr(table, &header) ? elf_getdata(table, NULL) : NULL;
    uint32_t source = 0;
    bool is_in_file = false;
    GElf_Sym entry;
    for (int i = 0; data && gelf_getsym(data, i, &entry); i++) {
        struct mark mark = {.name = elf_strptr(elf, header.sh_link, entry.st_name),
                            .start = entry.st_value,
                            .size = entry.st_size,
                            .type = GELF_ST_TYPE(entry.st_info),
                            .binding = GELF_ST_BIND(entry.st_info)};
        if (mark.type == STT_FILE) {
            source++;
            is_in_file = !is_internal(mark.name);
        }
        GElf_Shdr section;
        if (is_internal(mark.name) || !gelf_getshdr(elf_getscn(elf, entry.st_shndx), &section) ||
            !(section.sh_flags & SHF_EXECINSTR) || mark.start - section.sh_addr >= section.sh_size)
            continue;
        mark.section_end = section.sh_addr + section.sh_size;
        mark.source = mark.binding == STB_LOCAL ? source : 0;
        /* Hidden symbols become local too, and outlast the true ones. Some linkers give them no
         * file, and the others keep their visibility. */
        marks->has_locals |= mark.binding == STB_LOCAL && is_in_file &&
                             GELF_ST_VISIBILITY(entry.st_other) == STV_DEFAULT;
        if (!sprof_vec_push(&marks->all, mark))
            return false;
    }
    return true;
}

static bool is_label(const struct mark *mark)
{
    return mark->type == STT_NOTYPE && mark->binding == STB_LOCAL && mark->size == 0;
}

static int by_start_then_weight(const void *left, const void *right)
{
    const struct mark *a = left;
    const struct mark *b = right;
    if (a->start != b->start)
        return SPROF_COMPARE(a->start, b->start);
    if (a->size != b->size)
        return SPROF_COMPARE(b->size, a->size);
    if (a->type != b->type)
        return SPROF_COMPARE(b->type, a->type);
    return is_label(a) != is_label(b) ? SPROF_COMPARE(is_label(a), is_label(b))
                                      : strcmp(a->name, b->name);
}

/* Where functions are given a type, a label is only a branch target. Elsewhere it may be a local
 * function, unless it is named as NASM's "function.loop". */
static bool is_within(const struct mark *mark, const struct mark *function)
{
    size_t length = strlen(function->name);
    return mark->start == function->start ||
           (is_label(mark) && mark->start < function->section_end &&
            (function->type != STT_NOTYPE ||
             (strncmp(mark->name, function->name, length) == 0 && mark->name[length] == '.')));
}

static uint64_t next_described(const struct sprof_ranges *described, uint64_t address)
{
    size_t index = sprof_vec_count_up_to(&described->all, start, address);
    return index < described->all.count ? described->all.items[index].start : UINT64_MAX;
}

static bool add_functions(struct sprof_symbols *sizeless, const struct marks *marks,
                          const struct sprof_ranges *described)
{
    uint64_t covered_to = 0;
    for (size_t i = 0; i < marks->all.count; i++) {
        const struct mark *mark = &marks->all.items[i];
        covered_to = SPROF_MAX(covered_to, mark->start + mark->size);
        if (mark->start < covered_to || mark->type == STT_OBJECT ||
            sprof_ranges_find(described, mark->start))
            continue;
        uint64_t end = SPROF_MIN(mark->section_end, next_described(described, mark->start));
        while (i + 1 < marks->all.count && marks->all.items[i + 1].start < end &&
               is_within(&marks->all.items[i + 1], mark))
            i++;
        if (i + 1 < marks->all.count)
            end = SPROF_MIN(end, marks->all.items[i + 1].start);
        struct sprof_symbol symbol = {.name = mark->name,
                                      .start = mark->start,
                                      .size = end - mark->start,
                                      .source = mark->source,
                                      .binding = mark->binding,
                                      .listed = {.name = mark->name}};
        if (!sprof_vec_push(&sizeless->all, symbol))
            return false;
    }
    return true;
}

void sprof_read_sizeless(struct sprof_symbols *sizeless, const struct sprof_object *object,
                         const struct sprof_ranges *described, struct sprof_findings *findings)
{
    struct marks marks = {0};
    bool ok = read_marks(&marks, object->elf, sprof_object_section_of_type(object, SHT_SYMTAB));
    /* A compiler leaves a comment, and its programs have local functions unless those were
     * stripped.
     */
    if (ok && (marks.has_locals || !sprof_elf_section(object->elf, ".comment"))) {
        sprof_vec_sort(&marks.all, by_start_then_weight);
        ok = add_functions(sizeless, &marks, described);
    }
    sprof_vec_free(&marks.all);
    sprof_allocated(findings, ok);
    sprof_symbols_seal(sizeless, findings);
}
