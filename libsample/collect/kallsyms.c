#include "collect/kallsyms.h"

#include <string.h>

/* The list gives no sizes. Outside the kernel proper, a long gap may hold code that is not listed.
 */
enum {
    LONGEST_MODULE_FUNCTION = 64 * 1024,
    PAGE_SIZE_AT_LEAST = 4096
};

static size_t leading_underscores(const char *name)
{
    return name ? strspn(name, "_") : SIZE_MAX;
}

/* Of aliases the plainest comes last, where a search finds it. */
static int compare_symbols(const void *left, const void *right)
{
    const struct sprof_kernel_symbol *a = left;
    const struct sprof_kernel_symbol *b = right;
    if (a->start != b->start)
        return SPROF_COMPARE(a->start, b->start);
    int order = SPROF_COMPARE(leading_underscores(b->name), leading_underscores(a->name));
    return order || !a->name ? order : strcmp(b->name, a->name);
}

/* ADDRESS TYPE NAME[\t[MODULE]] */
static bool add_line(struct sprof_kallsyms *table, char *line)
{
    struct sprof_kernel_symbol symbol = {.start = strtoull(line, &line, 16)};
    if (symbol.start == 0 || line[0] != ' ' || line[1] == '\0' || line[2] != ' ')
        return true;
    char *name = line + 3;
    name[strcspn(name, "\t")] = '\0';
    if (strcmp(name, "_stext") == 0)
        table->core_start = symbol.start;
    else if (strcmp(name, "_etext") == 0)
        table->core_end = symbol.start;
    else if (strchr("tTwW", line[1]))
        symbol.name = name;
    return sprof_vec_push(&table->symbols, symbol);
}

bool sprof_kallsyms_parse(struct sprof_kallsyms *table, char *text)
{
    table->text = text;
    while (text)
        if (!add_line(table, strsep(&text, "\n")))
            return false;
    sprof_vec_sort(&table->symbols, compare_symbols);
    return true;
}

const struct sprof_kernel_symbol *sprof_kallsyms_find(const struct sprof_kallsyms *table,
                                                      uint64_t runtime_addr, uint64_t *length)
{
    size_t after = sprof_vec_count_up_to(&table->symbols, start, runtime_addr);
    if (after == 0 || !table->symbols.items[after - 1].name)
        return NULL;
    const struct sprof_kernel_symbol *symbol = &table->symbols.items[after - 1];
    *length = after < table->symbols.count ? symbol[1].start - symbol->start : UINT64_MAX;
    bool in_core = symbol->start >= table->core_start && symbol->start < table->core_end;
    if (!in_core && *length > LONGEST_MODULE_FUNCTION)
        *length = PAGE_SIZE_AT_LEAST - symbol->start % PAGE_SIZE_AT_LEAST;
    return runtime_addr - symbol->start < *length ? symbol : NULL;
}

void sprof_kallsyms_clear(struct sprof_kallsyms *table)
{
    free(table->text);
    sprof_vec_free(&table->symbols);
    *table = (struct sprof_kallsyms){0};
}
