#include "table/charge.h"

/* Where its frames' rows are among those that were named. */
struct named_place {
    size_t first;
    uint32_t frame_count;
};

/* A row's `mark` counts its frames on the path from the root to where the walk is. */
struct walk {
    struct sprof_table *table;
    sprof_frame_namer *namer;
    void *context;
    bool passes_self_up;
    SPROF_VEC(uint32_t) last_stacks;           /* of the segments on the path */
    SPROF_VEC(struct named_place) by_location; /* for a namer that goes by the frame alone */
    SPROF_VEC(struct sprof_row *) named;       /* outermost first; NULL for a frame without a row */
    SPROF_VEC(struct sprof_row *) path;        /* a NULL, then its frames' rows, for each segment */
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

static struct sprof_row *innermost_row(const struct walk *walk)
{
    for (size_t i = walk->path.count; i-- > 0;)
        if (walk->path.items[i])
            return walk->path.items[i];
    return NULL;
}

/* `index` is the frame's in its place. */
static bool enter_row(struct walk *walk, struct sprof_row *row, uint32_t stack, uint32_t index)
{
    if (!row)
        return true;
    if (row->mark++ == 0)
        sprof_charge_total(walk->table, row, stack);
    if (index == 0 && !walk->passes_self_up)
        sprof_charge_self(walk->table, row, stack);
    return sprof_vec_push(&walk->path, row);
}

static bool name_frames(struct walk *walk, uint32_t stack)
{
    const struct sprof_profile *profile = walk->table->profile;
    struct sprof_place place = sprof_profile_place(profile, stack);
    struct sprof_frame_cursor callers =
        sprof_frames_of(profile, sprof_catalog_stack(profile->catalog, stack)->caller);
    struct sprof_call call = {.profile = profile,
                              .frame = sprof_next_frame(&callers),
                              .context = walk->context,
                              .stack = stack};
    for (uint32_t i = place.frame_count; i-- > 0;) {
        call.caller = call.frame;
        call.frame = &place.frames[i];
        struct sprof_subject subject = {0};
        struct sprof_row *row =
            walk->namer(&call, &subject) ? sprof_table_row(walk->table, &subject) : NULL;
        if (walk->table->failed || !sprof_vec_push(&walk->named, row) ||
            !enter_row(walk, row, stack, i))
            return false;
    }
    return true;
}

static bool enter_frames(struct walk *walk, uint32_t stack)
{
    if (walk->by_location.count == 0) {
        walk->named.count = 0;
        return name_frames(walk, stack);
    }
    struct named_place *known =
        &walk->by_location
             .items[sprof_catalog_stack(walk->table->profile->catalog, stack)->location];
    if (known->frame_count == 0) {
        *known = (struct named_place){walk->named.count,
                                      sprof_profile_place(walk->table->profile, stack).frame_count};
        return name_frames(walk, stack);
    }
    for (uint32_t i = 0; i < known->frame_count; i++)
        if (!enter_row(walk, walk->named.items[known->first + i], stack,
                       known->frame_count - 1 - i))
            return false;
    return true;
}

static bool enter_segment(struct walk *walk, uint32_t stack)
{
    if (!sprof_vec_push(&walk->path, NULL))
        return false;
    for (;; stack++) {
        if (!enter_frames(walk, stack))
            return false;
        if (sprof_ends_segment(&walk->table->profile->stack_costs, stack))
            break;
    }
    struct sprof_row *nearest =
        walk->passes_self_up && sprof_has_self(&walk->table->profile->stack_costs, stack)
            ? innermost_row(walk)
            : NULL;
    if (nearest)
        sprof_charge_self(walk->table, nearest, stack);
    return sprof_vec_push(&walk->last_stacks, stack);
}

static void leave_segments_above(struct walk *walk, uint32_t caller)
{
    for (; walk->last_stacks.count > 0 &&
           walk->last_stacks.items[walk->last_stacks.count - 1] != caller;
         walk->last_stacks.count--)
        for (struct sprof_row *row; (row = walk->path.items[--walk->path.count]) != NULL;)
            row->mark--;
}

static void charge_stacks(struct walk walk)
{
    const struct sprof_profile *profile = walk.table->profile;
    bool ok = true;
    for (size_t i = 0; ok && i < profile->stack_costs.order.count; i++) {
        uint32_t stack = profile->stack_costs.order.items[i];
        if (stack < SPROF_FIRST_STACK)
            continue;
        sprof_prefetch_in_order(&profile->stack_costs, profile->catalog, i);
        leave_segments_above(&walk, sprof_catalog_stack(profile->catalog, stack)->caller);
        ok = enter_segment(&walk, stack);
    }
    if (ok)
        leave_segments_above(&walk, SPROF_NO_ID);
    walk.table->failed |= !ok;
    sprof_vec_free(&walk.last_stacks);
    sprof_vec_free(&walk.by_location);
    sprof_vec_free(&walk.named);
    sprof_vec_free(&walk.path);
}

void sprof_charge_frames(struct sprof_table *table, sprof_frame_namer *namer, void *context)
{
    charge_stacks((struct walk){.table = table, .namer = namer, .context = context});
}

void sprof_charge_lone_frames(struct sprof_table *table, sprof_frame_namer *namer)
{
    struct walk walk = {.table = table, .namer = namer};
    table->failed |= !sprof_vec_resize(&walk.by_location, table->profile->location_uses.count);
    charge_stacks(walk);
}

void sprof_charge_nearest_frames(struct sprof_table *table, sprof_frame_namer *namer, void *context)
{
    charge_stacks(
        (struct walk){.table = table, .namer = namer, .context = context, .passes_self_up = true});
}

void sprof_charge_cells(struct sprof_table *table, sprof_cell_namer *namer)
{
    for (size_t i = 0; i < table->profile->cells.count; i++) {
        const struct sprof_cell_cost *cost = &table->profile->cells.items[i];
        struct sprof_subject subject = {0};
        namer(table, &cost->cell, &subject);
        struct sprof_row *row = sprof_table_row(table, &subject);
        if (!row)
            return;
        sprof_charge_cell(table, row, cost);
    }
}
