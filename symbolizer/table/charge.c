#include "table/charge.h"

/* Stack ids, with 0 for none: no stack end is anyone's child. */
struct links {
    uint32_t first_child;
    uint32_t next_sibling;
};

/* A row's `mark` counts its frames on the path from the root to where the walk is. */
struct walk {
    struct sprof_table *table;
    sprof_frame_namer *namer;
    void *context;
    bool passes_self_up;
    SPROF_VEC(struct links) links;
    SPROF_VEC(struct sprof_row *) path; /* a NULL, then its frames' rows, for each stack */
};

struct sprof_subject sprof_function_subject(const struct sprof_profile *profile,
                                            const struct sprof_frame *frame)
{
    return (struct sprof_subject){.function = sprof_profile_function(profile, frame),
                                  .module = sprof_profile_module(profile, frame->function->module)};
}

struct sprof_subject sprof_line_subject(const struct sprof_profile *profile,
                                        const struct sprof_frame *frame)
{
    struct sprof_subject subject = sprof_function_subject(profile, frame);
    subject.file = frame->file;
    subject.line = frame->line;
    return subject;
}

static bool link_sampled_stacks(struct walk *walk)
{
    const struct sprof_profile *profile = walk->table->profile;
    uint32_t stack_count = sprof_catalog_count(profile->catalog, SPROF_STACKS);
    if (!sprof_vec_resize(&walk->links, stack_count))
        return false;
    for (uint32_t stack = SPROF_FIRST_STACK; stack < stack_count; stack++) {
        if (sprof_profile_samples(profile, sprof_profile_total(profile, stack)) == 0)
            continue;
        struct links *caller =
            &walk->links.items[sprof_catalog_stack(profile->catalog, stack)->caller];
        walk->links.items[stack].next_sibling = caller->first_child;
        caller->first_child = stack;
    }
    return true;
}

static struct sprof_row *innermost_row(const struct walk *walk)
{
    for (size_t i = walk->path.count; i-- > 0;)
        if (walk->path.items[i])
            return walk->path.items[i];
    return NULL;
}

static bool enter(struct walk *walk, uint32_t stack)
{
    const struct sprof_profile *profile = walk->table->profile;
    struct sprof_place place = sprof_profile_place(profile, stack);
    uint32_t caller = sprof_catalog_stack(profile->catalog, stack)->caller;
    struct sprof_call call = {.profile = profile, .context = walk->context, .stack = stack};
    struct sprof_frame_cursor callers = sprof_frames_of(profile, caller);
    call.frame = sprof_next_frame(&callers);
    if (!sprof_vec_push(&walk->path, NULL))
        return false;
    for (uint32_t i = place.frame_count; i-- > 0;) {
        call.caller = call.frame;
        call.frame = &place.frames[i];
        struct sprof_subject subject = {0};
        if (!walk->namer(&call, &subject))
            continue;
        struct sprof_row *row = sprof_table_row(walk->table, &subject);
        if (!row || !sprof_vec_push(&walk->path, row))
            return false;
        if (row->mark++ == 0)
            sprof_charge_total(walk->table, row, stack);
        if (i == 0 && !walk->passes_self_up)
            sprof_charge_self(walk->table, row, stack);
    }
    struct sprof_row *nearest = walk->passes_self_up ? innermost_row(walk) : NULL;
    if (nearest)
        sprof_charge_self(walk->table, nearest, stack);
    return true;
}

/* Leaves `stack`, and each caller that has no more children. Returns the stack to enter next. */
static uint32_t leave(struct walk *walk, uint32_t stack)
{
    while (stack >= SPROF_FIRST_STACK) {
        for (struct sprof_row *row; (row = walk->path.items[--walk->path.count]) != NULL;)
            row->mark--;
        if (walk->links.items[stack].next_sibling)
            return walk->links.items[stack].next_sibling;
        stack = sprof_catalog_stack(walk->table->profile->catalog, stack)->caller;
    }
    return 0;
}

static bool walk_below(struct walk *walk, uint32_t end)
{
    for (uint32_t stack = walk->links.items[end].first_child; stack;) {
        if (!enter(walk, stack))
            return false;
        uint32_t child = walk->links.items[stack].first_child;
        stack = child ? child : leave(walk, stack);
    }
    return true;
}

static void charge_stacks(struct walk walk)
{
    bool ok = link_sampled_stacks(&walk);
    for (uint32_t end = 0; ok && end < SPROF_FIRST_STACK; end++)
        ok = walk_below(&walk, end);
    walk.table->failed |= !ok;
    sprof_vec_free(&walk.links);
    sprof_vec_free(&walk.path);
}

void sprof_charge_frames(struct sprof_table *table, sprof_frame_namer *namer, void *context)
{
    charge_stacks((struct walk){.table = table, .namer = namer, .context = context});
}

void sprof_charge_nearest_frames(struct sprof_table *table, sprof_frame_namer *namer, void *context)
{
    charge_stacks(
        (struct walk){.table = table, .namer = namer, .context = context, .passes_self_up = true});
}

void sprof_charge_cells(struct sprof_table *table, sprof_cell_namer *namer)
{
    const struct sprof_map *cells = &table->profile->cells;
    for (size_t i = 0; i < sprof_map_count(cells); i++) {
        const struct sprof_cost *cost = sprof_map_at(cells, i);
        const struct sprof_cell *cell = sprof_map_key(cost);
        struct sprof_subject subject = {0};
        namer(table, cell, &subject);
        struct sprof_row *row = sprof_table_row(table, &subject);
        if (!row)
            return;
        sprof_charge_cell(table, row, cost);
    }
}
