#include "table/table.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

struct sorting {
    struct sprof_table *table;
    enum sprof_order order;
};

struct sprof_table sprof_table_empty(struct sprof_profile *profile)
{
    size_t costs_size = 2 * profile->events.count * sizeof(struct sprof_cost);
    struct sprof_table table = {.profile = profile,
                                .all_rows.value_size = sizeof(struct sprof_row) + costs_size,
                                .sources = sprof_sources_empty(profile->input)};
    sprof_sources_use_build(&table.sources, profile->catalog, profile->resolver);
    return table;
}

void sprof_table_clear(struct sprof_table *table)
{
    sprof_vec_free(&table->columns);
    sprof_map_clear(&table->all_rows);
    sprof_vec_free(&table->rows);
    sprof_vec_free(&table->notes);
    sprof_trail_clear(&table->trail);
    sprof_sources_clear(&table->sources);
    sprof_map_clear(&table->strings);
    sprof_arena_clear(&table->arena);
}

bool sprof_table_check(const struct sprof_table *table, struct sprof_error *error)
{
    return !(table->failed || table->sources.failed) || sprof_out_of_memory(error);
}

struct sprof_row *sprof_table_row(struct sprof_table *table, const struct sprof_subject *subject)
{
    bool added;
    struct sprof_row *row = sprof_map_put(&table->all_rows, subject, sizeof(*subject), &added);
    table->failed |= !row;
    if (!row || !added)
        return row;
    if (subject->parent)
        row->depth = subject->parent->depth + 1;
    if (subject->file)
        sprof_sources_declare(&table->sources, subject->file);
    return row;
}

struct sprof_row *sprof_table_detailed_row(struct sprof_table *table, struct sprof_subject subject,
                                           const void *detail, size_t size)
{
    subject.detail = sprof_arena_copy(&table->arena, detail, size);
    table->failed |= !subject.detail;
    return table->failed ? NULL : sprof_table_row(table, &subject);
}

struct sprof_list *sprof_table_list(struct sprof_table *table, const char *const *fields,
                                    size_t field_count, size_t item_count)
{
    struct sprof_list *list = sprof_arena_alloc(
        &table->arena, sizeof(*list) + field_count * item_count * sizeof(*list->values));
    table->failed |= !list;
    if (list)
        *list = (struct sprof_list){fields, field_count, item_count};
    return list;
}

void sprof_table_keep_note(struct sprof_table *table, const char *note)
{
    table->failed |= !note || !sprof_vec_push(&table->notes, note);
}

const char *sprof_table_intern(struct sprof_table *table, const char *text)
{
    if (!*text)
        return NULL;
    const void *entry = sprof_map_put(&table->strings, text, strlen(text), NULL);
    table->failed |= !entry;
    return entry ? sprof_map_key(entry) : NULL;
}

const char *sprof_table_printf(struct sprof_table *table, const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int size = vasprintf(&text, format, arguments);
    va_end(arguments);
    const char *kept = size >= 0 ? sprof_arena_strdup(&table->arena, text) : NULL;
    if (size >= 0)
        free(text);
    table->failed |= !kept;
    return kept;
}

static int compare_values(struct sprof_value a, struct sprof_value b)
{
    if (a.kind != b.kind || a.kind == SPROF_VALUE_UNKNOWN)
        return SPROF_COMPARE(b.kind, a.kind);
    return a.kind == SPROF_VALUE_TEXT ? strcmp(a.text, b.text)
                                      : SPROF_COMPARE(a.integer, b.integer);
}

static int compare_fields(struct sprof_table *table, const struct sprof_row *a,
                          const struct sprof_row *b)
{
    int sign = 0;
    for (size_t i = 0; sign == 0 && i < table->columns.count; i++) {
        const struct sprof_column *column = &table->columns.items[i];
        if (column->field[0] && !(column->flags & SPROF_COLUMN_NOT_A_KEY))
            sign = compare_values(column->get(table, a, column->argument),
                                  column->get(table, b, column->argument));
    }
    return sign ? sign : SPROF_COMPARE(sprof_map_index(a), sprof_map_index(b));
}

static int compare_rows(const void *left, const void *right, void *context)
{
    const struct sorting *sorting = context;
    struct sprof_table *table = sorting->table;
    const struct sprof_row *a = *(const struct sprof_row *const *)left;
    const struct sprof_row *b = *(const struct sprof_row *const *)right;
    if (a->rank != b->rank)
        return SPROF_COMPARE(b->rank, a->rank);
    uint64_t lead_a = sprof_row_lead_cost(table, a, sorting->order).count;
    uint64_t lead_b = sprof_row_lead_cost(table, b, sorting->order).count;
    if (lead_a != lead_b)
        return SPROF_COMPARE(lead_b, lead_a);
    /* So a parent always comes before its children, and a cut never orphans one. */
    if (a->depth != b->depth)
        return SPROF_COMPARE(a->depth, b->depth);
    for (size_t i = 0; i < 2 * table->profile->events.count; i++)
        if (a->costs[i].count != b->costs[i].count)
            return SPROF_COMPARE(b->costs[i].count, a->costs[i].count);
    return compare_fields(table, a, b);
}

void sprof_table_fit_kinds(struct sprof_table *table, size_t limit, size_t least)
{
    size_t first = 0;
    while (first < table->rows.count && table->rows.items[first]->rank > 0)
        first++;
    size_t second = table->rows.count - first;
    size_t shown = SPROF_MIN(first, limit - SPROF_MIN(second, least));
    second = SPROF_MIN(second, limit - shown);
    for (size_t i = 0; i < second; i++)
        table->rows.items[shown + i] = table->rows.items[first + i];
    table->rows.count = shown + second;
}

void sprof_table_sort(struct sprof_table *table, enum sprof_order order, size_t limit)
{
    size_t count = sprof_map_count(&table->all_rows);
    /* A table that has failed gets no rows, since they would all be NULL. */
    table->failed = table->failed || !sprof_vec_resize(&table->rows, count);
    if (table->failed || count == 0)
        return;
    for (size_t i = 0; i < count; i++)
        table->rows.items[i] = sprof_map_at(&table->all_rows, i);
    qsort_r((void *)table->rows.items, count, sizeof(struct sprof_row *), compare_rows,
            &(struct sorting){table, order});
    if (table->has_two_kinds)
        sprof_table_fit_kinds(table, limit, limit / 2);
    table->rows.count = SPROF_MIN(table->rows.count, limit);
}

bool sprof_table_visit_rows(struct sprof_table *table, sprof_row_visitor *visit, void *context)
{
    if (table->stream_rows)
        return table->stream_rows(table, visit, context);
    for (size_t i = 0; i < table->rows.count; i++)
        if (!visit(table, table->rows.items[i], context))
            return false;
    return true;
}
