#include "host/kallsyms.h"

#include <string.h>
#include <sys/mman.h>

/* The list gives no sizes. Outside the kernel proper, a long gap may hold code that is not listed.
 */
enum {
    LONGEST_MODULE_FUNCTION = 64 * 1024,
    PAGE_SIZE_AT_LEAST = 4096
};

static size_t leading_underscores(const char *text, const struct sprof_kernel_symbol *symbol)
{
    return symbol->name_offset == SPROF_NO_KERNEL_NAME ? SIZE_MAX
                                                       : strspn(text + symbol->name_offset, "_");
}

/* Of aliases the plainest comes last, where a search finds it. */
static int compare_symbols(const void *left, const void *right, void *text)
{
    const struct sprof_kernel_symbol *a = left;
    const struct sprof_kernel_symbol *b = right;
    if (a->start != b->start)
        return SPROF_COMPARE(a->start, b->start);
    int order = SPROF_COMPARE(leading_underscores(text, b), leading_underscores(text, a));
    return order ? order : SPROF_COMPARE(b->name_offset, a->name_offset);
}

/* ADDRESS TYPE NAME[\t[MODULE]] */
static bool add_line(struct sprof_kallsyms *table, char *line)
{
    struct sprof_kernel_symbol symbol = {strtoull(line, &line, 16), SPROF_NO_KERNEL_NAME};
    if (symbol.start == 0 || line[0] != ' ' || line[1] == '\0' || line[2] != ' ')
        return true;
    char *name = line + 3;
    name[strcspn(name, "\t")] = '\0';
    if (strcmp(name, "_stext") == 0)
        table->core_start = symbol.start;
    else if (strcmp(name, "_etext") == 0)
        table->core_end = symbol.start;
    else if (strchr("tTwW", line[1]))
        symbol.name_offset = (uint64_t)(name - table->text);
    return sprof_vec_push(&table->symbols, symbol);
}

bool sprof_kallsyms_parse(struct sprof_kallsyms *table, char *text)
{
    table->text = text;
    table->text_size = strlen(text) + 1;
    while (text)
        if (!add_line(table, strsep(&text, "\n")))
            return false;
    if (table->symbols.count > 1)
        qsort_r(table->symbols.items, table->symbols.count, sizeof(*table->symbols.items),
                compare_symbols, table->text);
    return true;
}

const char *sprof_kallsyms_find(const struct sprof_kallsyms *table, uint64_t runtime_addr,
                                uint64_t *start, uint64_t *length)
{
    size_t after = sprof_vec_count_up_to(&table->symbols, start, runtime_addr);
    if (after == 0 || table->symbols.items[after - 1].name_offset >= table->text_size)
        return NULL;
    const struct sprof_kernel_symbol *symbol = &table->symbols.items[after - 1];
    *start = symbol->start;
    *length = after < table->symbols.count ? symbol[1].start - *start : UINT64_MAX;
    bool in_core = *start >= table->core_start && *start < table->core_end;
    if (!in_core && *length > LONGEST_MODULE_FUNCTION)
        *length = PAGE_SIZE_AT_LEAST - *start % PAGE_SIZE_AT_LEAST;
    return runtime_addr - *start < *length ? table->text + symbol->name_offset : NULL;
}

void sprof_kallsyms_clear(struct sprof_kallsyms *table)
{
    if (table->mapping) {
        munmap(table->mapping, table->mapping_size);
    } else {
        free(table->text);
        sprof_vec_free(&table->symbols);
    }
    *table = (struct sprof_kallsyms){0};
}
