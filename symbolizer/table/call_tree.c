#include "table/call_tree.h"

#include <string.h>

#include "table/charge.h"

enum {
    /* In a deeper tree an only child is not indented, or the names would leave the screen. */
    MAX_FULLY_INDENTED_DEPTH = 12
};

struct builder {
    struct sprof_table *table;
    bool merge_namesakes;
    struct sprof_map namesakes; /* the first subject of each name */
};

static struct sprof_row *add_call(struct builder *builder, struct sprof_row *parent,
                                  struct sprof_subject subject, uint32_t stack)
{
    if (builder->merge_namesakes) {
        bool added;
        const char *name = subject.function->name;
        struct sprof_subject *first =
            sprof_map_put(&builder->namesakes, name, strlen(name), &added);
        if (!first)
            return NULL;
        if (added)
            *first = subject;
        subject = *first;
    }
    subject.parent = parent;
    struct sprof_row *row = sprof_table_row(builder->table, &subject);
    if (row)
        sprof_charge_total(builder->table, row, stack);
    return row;
}

/* `rows` holds the row of each stack before this one. */
static bool add_stack(struct builder *builder, struct sprof_row **rows, uint32_t stack)
{
    const struct sprof_profile *profile = builder->table->profile;
    struct sprof_row *row = stack < SPROF_FIRST_STACK
                                ? NULL
                                : rows[sprof_catalog_stack(profile->catalog, stack)->caller];
    struct sprof_place place = sprof_profile_place(profile, stack);
    for (uint32_t i = place.frame_count; i-- > 0;) {
        row = add_call(builder, row, sprof_function_subject(profile, &place.frames[i]), stack);
        if (!row)
            return false;
    }
    if (row)
        sprof_charge_self(builder->table, row, stack);
    rows[stack] = row;
    return true;
}

void sprof_charge_call_tree(struct sprof_table *table, bool merge_namesakes)
{
    const struct sprof_profile *profile = table->profile;
    struct builder builder = {table, merge_namesakes, SPROF_MAP_OF(struct sprof_subject)};
    uint32_t stack_count = sprof_catalog_count(profile->catalog, SPROF_STACKS);
    SPROF_VEC(struct sprof_row *) rows = {0};
    bool ok = sprof_vec_resize(&rows, stack_count);
    for (uint32_t stack = 0; ok && stack < stack_count; stack++)
        if (sprof_profile_samples(profile, sprof_profile_total(profile, stack)) > 0)
            ok = add_stack(&builder, rows.items, stack);
    table->failed |= !ok;
    sprof_vec_free(&rows);
    sprof_map_clear(&builder.namesakes);
}

void sprof_arrange_call_tree(struct sprof_table *table)
{
    size_t count = table->rows.count;
    SPROF_VEC(struct sprof_row *) sorted = {0};
    if (count == 0 || !sprof_vec_resize(&sorted, count)) {
        table->failed |= count > 0;
        return;
    }
    /* Parents come first. A mark is first the number of rows below, then the next free place. */
    for (size_t i = count; i-- > 0;) {
        struct sprof_row *row = sorted.items[i] = table->rows.items[i];
        struct sprof_row *parent = sprof_row_subject(row)->parent;
        if (parent)
            parent->mark += row->mark + 1;
    }
    uint32_t next_root = 0;
    for (size_t i = 0; i < count; i++) {
        struct sprof_row *row = sorted.items[i];
        struct sprof_row *parent = sprof_row_subject(row)->parent;
        uint32_t *next = parent ? &parent->mark : &next_root;
        uint32_t place = *next;
        *next += row->mark + 1;
        table->rows.items[place] = row;
        row->mark = place + 1;
    }
    sprof_vec_free(&sorted);
}

/* Once arranged, a row's mark is the place just past all that is below it. */
static void draw_row(struct sprof_table *table, size_t place, bool is_deep, const char **indents)
{
    struct sprof_row *row = table->rows.items[place];
    const struct sprof_row *parent = sprof_row_subject(row)->parent;
    if (!parent) {
        indents[0] = "";
        return;
    }
    const char *indent = indents[parent->depth];
    bool is_last = row->mark == parent->mark;
    bool is_only = is_last && table->rows.items[place - 1] == parent;
    if (is_deep && is_only && parent->depth > 0) {
        row->guide = indents[row->depth] = indent;
        return;
    }
    row->guide = sprof_table_printf(table, "%s%s", indent, is_last ? "└ " : "├ ");
    indents[row->depth] = sprof_table_printf(table, "%s%s", indent, is_last ? "  " : "│ ");
}

void sprof_draw_call_tree(struct sprof_table *table)
{
    size_t depth = 0;
    for (size_t i = 0; i < table->rows.count; i++)
        depth = SPROF_MAX(depth, table->rows.items[i]->depth);
    SPROF_VEC(const char *) indents = {0};
    table->failed |= !sprof_vec_resize(&indents, depth + 1);
    for (size_t i = 0; !table->failed && i < table->rows.count; i++)
        draw_row(table, i, depth > MAX_FULLY_INDENTED_DEPTH, indents.items);
    sprof_vec_free(&indents);
}
