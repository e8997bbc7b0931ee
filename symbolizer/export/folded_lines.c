#include "export/folded_lines.h"

#include <string.h>

#include "support/text.h"
#include "table/call_paths.h"

struct rooted_cell {
    uint32_t root; /* a label */
    const struct sprof_cell_cost *cost;
};

/* Running out of memory sets `failed` for good. */
struct folding {
    struct sprof_folded_lines *out;
    const struct sprof_profile *profile;
    struct sprof_callees callees;
    SPROF_VEC(uint32_t) labels;           /* by function; these come first among the labels */
    SPROF_VEC(uint32_t) namesakes;        /* by function: the first with its label */
    const struct rooted_cell *root_cells; /* of the present root, by stack; NULL without roots */
    size_t root_cell_count;
    SPROF_VEC(uint32_t) path; /* labels, down to where the walk is */
    uint32_t kept_frames;     /* how many of them the last line has too */
    bool failed;
};

/* The format has no escapes, and readers split at every semicolon. */
static uint32_t label_of(struct folding *folding, const char *name)
{
    char *text = sprof_text_printable(name);
    for (char *at = text; at && (at = strchr(at, ';'));)
        *at = ':';
    const void *entry =
        text ? sprof_map_put(&folding->out->labels, text, strlen(text), NULL) : NULL;
    free(text);
    folding->failed |= !entry;
    return entry ? sprof_map_index(entry) : 0;
}

static void label_functions(struct folding *folding)
{
    SPROF_VEC(uint32_t) firsts = {0}; /* by label */
    for (uint32_t id = 0; !folding->failed && id < folding->profile->functions.count; id++) {
        uint32_t label = label_of(folding, folding->profile->functions.items[id].name);
        uint32_t first = label < firsts.count ? firsts.items[label] : id;
        folding->failed |= (first == id && !sprof_vec_push(&firsts, id)) ||
                           !sprof_vec_push(&folding->labels, label) ||
                           !sprof_vec_push(&folding->namesakes, first);
    }
    sprof_vec_free(&firsts);
}

static void add_cells_of_stack(const struct folding *folding, uint32_t stack,
                               struct sprof_cost *sum)
{
    size_t low = 0;
    for (size_t high = folding->root_cell_count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (folding->root_cells[middle].cost->cell.stack < stack)
            low = middle + 1;
        else
            high = middle;
    }
    for (; low < folding->root_cell_count && folding->root_cells[low].cost->cell.stack == stack;
         low++)
        sprof_costs_add(sum, &folding->root_cells[low].cost->cost, 1);
}

static uint64_t weight_of(const struct folding *folding, const struct sprof_call_path *path)
{
    if (!folding->root_cells || path->self == 0)
        return path->self;
    struct sprof_cost sum = {0};
    for (size_t i = 0; i < path->frame_count; i++)
        if (path->frames[i].index == 0)
            add_cells_of_stack(folding, path->frames[i].stack, &sum);
    return sum.count;
}

static void add_line(struct folding *folding, uint64_t weight)
{
    uint32_t depth = (uint32_t)folding->path.count;
    struct sprof_folded_line line = {weight, folding->kept_frames, depth - folding->kept_frames};
    folding->failed |= !sprof_vec_push(&folding->out->lines, line);
    for (; folding->kept_frames < depth; folding->kept_frames++)
        folding->failed |=
            !sprof_vec_push(&folding->out->added_frames, folding->path.items[folding->kept_frames]);
}

static bool take_path(void *context, const struct sprof_call_path *path)
{
    struct folding *folding = context;
    if (folding->failed || path->total == 0)
        return false;
    const struct sprof_function *function = path->function;
    uint32_t label = function->id == SPROF_NO_ID ? label_of(folding, function->name)
                                                 : folding->labels.items[function->id];
    uint32_t depth = path->depth + (folding->root_cells != NULL);
    folding->kept_frames = SPROF_MIN(folding->kept_frames, depth);
    folding->path.count = depth;
    folding->failed |= !sprof_vec_push(&folding->path, label);
    uint64_t weight = weight_of(folding, path);
    if (weight > 0 && !folding->failed)
        add_line(folding, weight);
    return true;
}

static void walk(struct folding *folding)
{
    if (!folding->failed &&
        !sprof_walk_call_paths(&folding->callees, folding->namesakes.items, take_path, folding))
        folding->failed = true;
}

/* As stackcollapse-perf.pl writes them, so that scripts for its output can split them. */
static uint32_t root_of(struct folding *folding, const struct sprof_thread *thread,
                        enum sprof_stack_root root)
{
    const char *name = root == SPROF_ROOT_THREAD ? thread->name : thread->process_name;
    name = *name ? name : "[unknown]";
    if (root == SPROF_ROOT_COMMAND)
        return label_of(folding, name);
    char *text;
    int size = root == SPROF_ROOT_PROCESS
                   ? asprintf(&text, "%s-%d", name, thread->pid)
                   : asprintf(&text, "%s-%d/%d", name, thread->pid, thread->tid);
    folding->failed |= size < 0;
    if (size < 0)
        return 0;
    uint32_t label = label_of(folding, text);
    free(text);
    return label;
}

static int by_root_and_stack(const void *left, const void *right)
{
    const struct rooted_cell *a = left;
    const struct rooted_cell *b = right;
    return a->root != b->root ? SPROF_COMPARE(a->root, b->root)
                              : SPROF_COMPARE(a->cost->cell.stack, b->cost->cell.stack);
}

static void walk_root(struct folding *folding, const struct rooted_cell *cells, size_t count)
{
    folding->root_cells = cells;
    folding->root_cell_count = count;
    folding->path.count = folding->kept_frames = 0;
    folding->failed |= !sprof_vec_push(&folding->path, cells->root);
    for (size_t i = 0; i < count; i++)
        sprof_callees_add(&folding->callees, cells[i].cost->cell.stack);
    walk(folding);
    for (size_t i = 0; i < count; i++)
        sprof_callees_forget(&folding->callees, cells[i].cost->cell.stack);
}

static void walk_roots(struct folding *folding, enum sprof_stack_root root)
{
    const struct sprof_profile *profile = folding->profile;
    SPROF_VEC(uint32_t) roots = {0}; /* by thread */
    for (uint32_t id = 0; id < sprof_catalog_count(profile->catalog, SPROF_THREADS); id++) {
        uint32_t label = root_of(folding, sprof_catalog_thread(profile->catalog, id), root);
        folding->failed |= !sprof_vec_push(&roots, label);
    }
    SPROF_VEC(struct rooted_cell) cells = {0};
    for (size_t i = 0; !folding->failed && i < profile->cells.count; i++) {
        const struct sprof_cell_cost *cost = &profile->cells.items[i];
        if (cost->cell.event == profile->lead_event && cost->cell.thread < roots.count)
            folding->failed =
                !sprof_vec_push(&cells, (struct rooted_cell){roots.items[cost->cell.thread], cost});
    }
    sprof_vec_sort(&cells, by_root_and_stack);
    for (size_t first = 0, end = 0; !folding->failed && first < cells.count; first = end) {
        while (end < cells.count && cells.items[end].root == cells.items[first].root)
            end++;
        walk_root(folding, &cells.items[first], end - first);
    }
    sprof_vec_free(&roots);
    sprof_vec_free(&cells);
}

bool sprof_fold(struct sprof_folded_lines *out, const struct sprof_profile *profile,
                enum sprof_stack_root root)
{
    *out = (struct sprof_folded_lines){0};
    struct folding folding = {.out = out, .profile = profile};
    folding.failed = !(root == SPROF_ROOT_NONE ? sprof_callees_of_all
                                               : sprof_callees_init)(&folding.callees, profile);
    label_functions(&folding);
    if (root == SPROF_ROOT_NONE)
        walk(&folding);
    else
        walk_roots(&folding, root);
    sprof_callees_clear(&folding.callees);
    sprof_vec_free(&folding.labels);
    sprof_vec_free(&folding.namesakes);
    sprof_vec_free(&folding.path);
    return !folding.failed;
}

void sprof_folded_lines_clear(struct sprof_folded_lines *lines)
{
    sprof_map_clear(&lines->labels);
    sprof_vec_free(&lines->lines);
    sprof_vec_free(&lines->added_frames);
}
