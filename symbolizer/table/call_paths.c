#include "table/call_paths.h"

#include <string.h>

/* Its frames are among the walk's, where those of its siblings end at `siblings_end`. */
struct waiting_path {
    struct sprof_call_path path;
    size_t first_frame;
    size_t siblings_end;
};

struct walk {
    const struct sprof_callees *callees;
    const uint32_t *stand_ins;
    SPROF_VEC(struct sprof_path_frame) frames;
    SPROF_VEC(struct waiting_path) waiting; /* the next is the last */
};

/* Adds the frame that lies inside `outer` of the stack's frames. */
static bool add_frame(struct walk *walk, uint32_t stack, uint32_t outer_index)
{
    const struct sprof_profile *profile = walk->callees->profile;
    struct sprof_place place = sprof_profile_place(profile, stack);
    uint32_t index = SPROF_MIN(outer_index, place.frame_count) - 1;
    const struct sprof_function *function = sprof_profile_function(profile, &place.frames[index]);
    if (walk->stand_ins && function->id != SPROF_NO_ID)
        function = &profile->functions.items[walk->stand_ins[function->id]];
    return sprof_vec_push(&walk->frames, (struct sprof_path_frame){function, stack, index});
}

static bool add_callees(struct walk *walk, uint32_t stack)
{
    for (uint32_t callee = sprof_first_callee(walk->callees, stack); callee;
         callee = sprof_next_sibling(walk->callees, callee))
        if (!add_frame(walk, callee, UINT32_MAX))
            return false;
    return true;
}

static int by_function(const void *left, const void *right)
{
    const struct sprof_path_frame *a = left;
    const struct sprof_path_frame *b = right;
    return SPROF_COMPARE(a->function->id, b->function->id);
}

static int lightest_first(const void *left, const void *right)
{
    const struct sprof_call_path *a = &((const struct waiting_path *)left)->path;
    const struct sprof_call_path *b = &((const struct waiting_path *)right)->path;
    if (a->total != b->total)
        return SPROF_COMPARE(a->total, b->total);
    if (a->self != b->self)
        return SPROF_COMPARE(a->self, b->self);
    int order = strcmp(b->function->name, a->function->name);
    return order ? order : SPROF_COMPARE(b->function->id, a->function->id);
}

/* Gathers the frames from `first` on, by function, into paths that wait for their visit. */
static bool queue_paths(struct walk *walk, size_t first, uint32_t depth)
{
    const struct sprof_profile *profile = walk->callees->profile;
    size_t end = walk->frames.count;
    size_t first_path = walk->waiting.count;
    if (end - first > 1)
        qsort(walk->frames.items + first, end - first, sizeof(*walk->frames.items), by_function);
    for (size_t at = first; at < end;) {
        struct waiting_path next = {
            {.function = walk->frames.items[at].function, .depth = depth}, at, end};
        struct sprof_cost self = {0};
        struct sprof_cost total = {0};
        for (; at < end && walk->frames.items[at].function == next.path.function; at++) {
            const struct sprof_path_frame *frame = &walk->frames.items[at];
            sprof_costs_add(&total,
                            sprof_profile_total(profile, frame->stack) + profile->lead_event, 1);
            if (frame->index == 0)
                sprof_costs_add(&self,
                                sprof_profile_self(profile, frame->stack) + profile->lead_event, 1);
        }
        next.path.frame_count = at - next.first_frame;
        next.path.self = self.count;
        next.path.total = total.count;
        if (!sprof_vec_push(&walk->waiting, next))
            return false;
    }
    if (walk->waiting.count - first_path > 1)
        qsort(walk->waiting.items + first_path, walk->waiting.count - first_path,
              sizeof(*walk->waiting.items), lightest_first);
    return true;
}

static bool queue_roots(struct walk *walk)
{
    for (uint32_t end = 0; end < SPROF_FIRST_STACK; end++) {
        if (!sprof_first_callee(walk->callees, end))
            continue;
        bool has_frame = sprof_profile_place(walk->callees->profile, end).frame_count > 0;
        if (!(has_frame ? add_frame(walk, end, UINT32_MAX) : add_callees(walk, end)))
            return false;
    }
    return queue_paths(walk, 0, 0);
}

static bool queue_below(struct walk *walk, const struct waiting_path *above)
{
    walk->frames.count = above->siblings_end;
    for (size_t i = 0; i < above->path.frame_count; i++) {
        struct sprof_path_frame frame = walk->frames.items[above->first_frame + i];
        if (!(frame.index > 0 ? add_frame(walk, frame.stack, frame.index)
                              : add_callees(walk, frame.stack)))
            return false;
    }
    return queue_paths(walk, above->siblings_end, above->path.depth + 1);
}

bool sprof_walk_call_paths(const struct sprof_callees *callees, const uint32_t *stand_ins,
                           sprof_path_visitor *visit, void *context)
{
    struct walk walk = {.callees = callees, .stand_ins = stand_ins};
    bool ok = queue_roots(&walk);
    while (ok && walk.waiting.count > 0) {
        struct waiting_path next = walk.waiting.items[--walk.waiting.count];
        next.path.frames = walk.frames.items + next.first_frame;
        ok = !visit(context, &next.path) || queue_below(&walk, &next);
    }
    sprof_vec_free(&walk.frames);
    sprof_vec_free(&walk.waiting);
    return ok;
}
