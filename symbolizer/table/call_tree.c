#include "table/call_tree.h"

#include <string.h>

#include "table/call_paths.h"
#include "table/trail.h"

enum {
    /* In a deeper tree an only child is not indented, or the names would leave the screen. */
    MAX_FULLY_INDENTED_DEPTH = 12
};

/* Paths rank as their rows are sorted, so none outranks its parent. */
struct rank {
    uint64_t total;
    uint32_t depth;
};

struct tree {
    struct sprof_table *table;
    size_t top;
    double least_total;
    struct rank cutoff; /* no path that ranks below it is among the top */
    SPROF_VEC(struct rank) best;
    SPROF_VEC(struct sprof_row *) parents; /* by depth */
};

static int best_first(const void *left, const void *right)
{
    const struct rank *a = left;
    const struct rank *b = right;
    return a->total != b->total ? SPROF_COMPARE(b->total, a->total)
                                : SPROF_COMPARE(a->depth, b->depth);
}

static bool makes_cut(const struct tree *tree, const struct sprof_call_path *path)
{
    return !tree->table->failed &&
           best_first(&(struct rank){path->total, path->depth}, &tree->cutoff) <= 0;
}

static void raise_cutoff(struct tree *tree)
{
    if (tree->best.count < tree->top)
        return;
    sprof_vec_sort(&tree->best, best_first);
    tree->best.count = tree->top;
    tree->cutoff = tree->best.items[tree->top - 1];
}

static bool rank_path(void *context, const struct sprof_call_path *path)
{
    struct tree *tree = context;
    if (!makes_cut(tree, path))
        return false;
    tree->table->failed = !sprof_vec_push(&tree->best, (struct rank){path->total, path->depth});
    if (tree->best.count / 2 >= tree->top)
        raise_cutoff(tree);
    return true;
}

static struct sprof_row *row_of(struct sprof_table *table, const struct sprof_call_path *path,
                                struct sprof_row *parent)
{
    struct sprof_subject subject = {
        .function = path->function,
        .module = sprof_profile_module(table->profile, path->function->module),
        .parent = parent};
    struct sprof_row *row = sprof_table_row(table, &subject);
    for (size_t i = 0; row && i < path->frame_count; i++) {
        sprof_charge_total(table, row, path->frames[i].stack);
        if (path->frames[i].index == 0)
            sprof_charge_self(table, row, path->frames[i].stack);
    }
    return row;
}

static bool add_path(void *context, const struct sprof_call_path *path)
{
    struct tree *tree = context;
    struct sprof_table *table = tree->table;
    if (!makes_cut(tree, path))
        return false;
    if (path->depth > 0 && (double)path->total < tree->least_total) {
        table->rows_left_out++;
        return true;
    }
    struct sprof_row *row =
        row_of(table, path, path->depth > 0 ? tree->parents.items[path->depth - 1] : NULL);
    tree->parents.count = path->depth;
    table->failed = !row || !sprof_vec_push(&tree->parents, row);
    return true;
}

void sprof_charge_call_tree(struct sprof_table *table, size_t top, double least_share)
{
    const struct sprof_profile *profile = table->profile;
    struct tree tree = {
        .table = table,
        .top = top,
        .least_total = least_share * (double)profile->events.items[profile->lead_event].kept.count,
        .cutoff.depth = UINT32_MAX};
    struct sprof_callees callees;
    bool ok = sprof_callees_of_all(&callees, profile);
    if (ok && top > 0 && top < SIZE_MAX) {
        ok = sprof_walk_call_paths(&callees, NULL, rank_path, &tree);
        raise_cutoff(&tree);
    }
    ok = ok && sprof_walk_call_paths(&callees, NULL, add_path, &tree);
    table->failed |= !ok;
    sprof_callees_clear(&callees);
    sprof_vec_free(&tree.best);
    sprof_vec_free(&tree.parents);
}

struct stream {
    struct sprof_table *table;
    sprof_row_visitor *visit;
    void *context;
    bool has_stopped;
};

/* All paths that end in one function take turns in one row. */
static bool stream_path(void *context, const struct sprof_call_path *path)
{
    struct stream *stream = context;
    struct sprof_table *table = stream->table;
    struct sprof_row *row = stream->has_stopped ? NULL : row_of(table, path, NULL);
    if (row)
        row->depth = path->depth;
    stream->has_stopped = !row || !stream->visit(table, row, stream->context);
    if (row)
        memset(row, 0, table->all_rows.value_size);
    return !stream->has_stopped;
}

bool sprof_stream_call_tree(struct sprof_table *table, sprof_row_visitor *visit, void *context)
{
    struct stream stream = {.table = table, .visit = visit, .context = context};
    struct sprof_callees callees;
    bool ok = sprof_callees_of_all(&callees, table->profile) &&
              sprof_walk_call_paths(&callees, NULL, stream_path, &stream);
    sprof_callees_clear(&callees);
    return ok && !stream.has_stopped;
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
