#include "history/path.h"

#include "history/range.h"

struct sprof_traced_edge {
    struct sprof_step step;
    bool is_known;
    bool goes_back;  /* and so may close a loop */
    bool is_trivial; /* a plain jump within a function, which source code does not show */
};

struct sprof_untaken {
    uint64_t offset;
    uint64_t next;
};

/* The straight code that ran after an entry. */
struct stretch {
    struct sprof_range_count range;
    size_t first_untaken;
    size_t untaken_end;
};

struct walk {
    struct sprof_tracer *tracer;
    const struct sprof_sample *sample;
    struct sprof_path *path;
    int32_t depth;
    int32_t live_depth; /* of the innermost function here that had not returned by the sample */
};

static void keep_untaken(void *context, struct sprof_position branch)
{
    struct sprof_tracer *tracer = context;
    struct sprof_instruction instruction = {0};
    sprof_code_decode(tracer->history->code, (uint32_t)branch.module, branch.offset, &instruction);
    tracer->failed |= !sprof_vec_push(
        &tracer->untaken, (struct sprof_untaken){branch.offset, branch.offset + instruction.size});
}

/* The hardware may stop recording before the sample is taken. With no code to tell a jump from a
 * conditional, a branch between the two may well have been taken. */
static bool may_hide_branches(const struct sprof_history *history, const struct stretch *to_sample)
{
    return !history->is_stepped && to_sample->range.verdict == SPROF_RANGE_UNCHECKED &&
           to_sample->untaken_end > to_sample->first_untaken;
}

/* NULL when what ran after the entry is unknown. After the newest, it leads to the sample. */
static const struct stretch *stretch_after(const struct walk *walk, uint32_t index)
{
    struct sprof_tracer *tracer = walk->tracer;
    const struct sprof_catalog *catalog = tracer->history->code->profile->catalog;
    const struct sprof_branch *branch = &walk->sample->branches[index];
    if (index > 0 && !sprof_follows_older(walk->sample, index - 1))
        return NULL;
    uint32_t key[] = {sprof_catalog_edge(catalog, branch->edge)->to,
                      index > 0 ? sprof_catalog_edge(catalog, branch[-1].edge)->from
                                : sprof_catalog_stack(catalog, walk->sample->stack)->location,
                      index == 0};
    bool added = false;
    struct stretch *stretch = sprof_map_put(&tracer->stretches, key, sizeof(key), &added);
    tracer->failed |= !stretch;
    if (stretch && added) {
        const struct sprof_range_count *counted =
            index > 0 ? sprof_history_range(tracer->history, walk->sample, index - 1) : NULL;
        stretch->range = (struct sprof_range_count){.start = sprof_position_of(catalog, key[0]),
                                                    .last = sprof_position_of(catalog, key[1])};
        if (counted)
            stretch->range = *counted;
        else
            sprof_judge_range(tracer->history->code, &stretch->range, true);
        stretch->first_untaken = tracer->untaken.count;
        sprof_visit_untaken(tracer->history, &stretch->range, keep_untaken, tracer);
        stretch->untaken_end = tracer->untaken.count;
        if (index == 0 && may_hide_branches(tracer->history, stretch))
            stretch->range.verdict = SPROF_RANGE_REJECTED;
    }
    return stretch && stretch->range.verdict != SPROF_RANGE_REJECTED ? stretch : NULL;
}

static struct sprof_traced_edge study_edge(struct sprof_code *code,
                                           const struct sprof_branch *branch)
{
    static const enum sprof_step_kind steps[] = {
        [SPROF_KIND_UNKNOWN] = SPROF_STEP_BRANCH,  [SPROF_KIND_CONDITIONAL] = SPROF_STEP_TAKEN,
        [SPROF_KIND_JUMP] = SPROF_STEP_JUMP,       [SPROF_KIND_INDIRECT_JUMP] = SPROF_STEP_JUMP,
        [SPROF_KIND_CALL] = SPROF_STEP_CALL,       [SPROF_KIND_INDIRECT_CALL] = SPROF_STEP_CALL,
        [SPROF_KIND_RETURN] = SPROF_STEP_RETURN,   [SPROF_KIND_SYSCALL] = SPROF_STEP_KERNEL,
        [SPROF_KIND_INTERRUPT] = SPROF_STEP_KERNEL};
    const struct sprof_catalog *catalog = code->profile->catalog;
    const struct sprof_edge *ends = sprof_catalog_edge(catalog, branch->edge);
    struct sprof_position from = sprof_position_of(catalog, ends->from);
    struct sprof_position to = sprof_position_of(catalog, ends->to);
    enum sprof_branch_kind kind = sprof_branch_kind_of(code, branch->edge, branch->type);
    const struct sprof_routine *routine =
        sprof_code_routine(code, (uint32_t)from.module, from.offset);
    bool stays = from.module == to.module &&
                 routine == sprof_code_routine(code, (uint32_t)to.module, to.offset);
    bool can_loop = sprof_may_be_conditional(kind) || kind == SPROF_KIND_JUMP;
    return (struct sprof_traced_edge){
        .step = {.kind = steps[kind], .branch_kind = kind, .from = from, .to = to},
        .is_known = true,
        .goes_back = can_loop && stays && to.offset <= from.offset,
        .is_trivial = kind == SPROF_KIND_JUMP && routine && stays};
}

static const struct sprof_traced_edge *edge_at(const struct walk *walk, uint32_t index)
{
    const struct sprof_branch *branch = &walk->sample->branches[index];
    struct sprof_traced_edge *edge = &walk->tracer->edges.items[branch->edge];
    if (!edge->is_known)
        *edge = study_edge(walk->tracer->history->code, branch);
    return edge;
}

/* Going back in time, a return leads into a function and a call out of it. */
static int32_t depth_before(const struct sprof_traced_edge *edge, int32_t depth)
{
    enum sprof_step_kind kind = edge->step.kind;
    return depth + (kind == SPROF_STEP_RETURN) -
           (kind == SPROF_STEP_CALL || kind == SPROF_STEP_KERNEL);
}

static bool holds(struct sprof_position start, struct sprof_position last, struct sprof_position at)
{
    return start.module == at.module && start.offset <= at.offset && at.offset <= last.offset;
}

/* Counts the earlier passes through the target of entry `index`, in this call of its function and
 * this round of any outer loop. Returns the entry after which the first one came. */
static uint32_t count_rounds(const struct walk *walk, uint32_t index, struct sprof_step *loop)
{
    uint32_t first = index;
    int32_t depth = 0;
    for (uint32_t older = index + 1; older < walk->sample->branch_count; older++) {
        const struct stretch *stretch = stretch_after(walk, older);
        if (!stretch)
            break;
        if (depth == 0 && holds(stretch->range.start, stretch->range.last, loop->to)) {
            loop->rounds++;
            first = older;
            if (stretch->range.start.offset < loop->to.offset)
                return first;
        }
        const struct sprof_traced_edge *edge = edge_at(walk, older);
        depth = depth_before(edge, depth);
        if (depth < 0 || (depth == 0 && edge->goes_back && edge->step.to.offset < loop->to.offset &&
                          holds(edge->step.to, edge->step.from, loop->to)))
            return first;
    }
    loop->began_earlier = true;
    return first;
}

static void add_step(struct walk *walk, struct sprof_step step)
{
    step.depth = walk->depth;
    if (step.kind == SPROF_STEP_GAP || walk->depth < walk->live_depth)
        walk->live_depth = walk->depth;
    if (walk->path->count < SPROF_MAX_STEPS && walk->depth <= walk->live_depth + 1)
        walk->path->steps[walk->path->count++] = step;
}

/* Adds what ran after an entry, up to the offset `end`. */
static void add_stretch(struct walk *walk, uint32_t index, uint64_t end)
{
    const struct stretch *stretch = stretch_after(walk, index);
    if (!stretch) {
        add_step(walk, (struct sprof_step){.kind = SPROF_STEP_GAP});
        return;
    }
    uint64_t module = stretch->range.start.module;
    for (size_t i = stretch->untaken_end; i-- > stretch->first_untaken;) {
        const struct sprof_untaken *untaken = &walk->tracer->untaken.items[i];
        if (untaken->offset < end)
            add_step(walk, (struct sprof_step){.kind = SPROF_STEP_NOT_TAKEN,
                                               .from = {module, untaken->offset},
                                               .to = {module, untaken->next}});
    }
}

static void walk_back(struct walk *walk)
{
    uint64_t end = UINT64_MAX;
    for (uint32_t i = 0; i < walk->sample->branch_count && walk->path->count < SPROF_MAX_STEPS;) {
        add_stretch(walk, i, end);
        const struct sprof_traced_edge *edge = edge_at(walk, i);
        struct sprof_step loop = edge->step;
        uint32_t first = edge->goes_back ? count_rounds(walk, i, &loop) : i;
        if (loop.rounds == 0) {
            walk->depth = depth_before(edge, walk->depth);
            if (!edge->is_trivial)
                add_step(walk, edge->step);
            end = UINT64_MAX;
            i++;
            continue;
        }
        loop.kind = loop.kind == SPROF_STEP_BRANCH ? SPROF_STEP_REPEAT : SPROF_STEP_LOOP;
        add_step(walk, loop);
        if (loop.began_earlier)
            return;
        end = loop.to.offset;
        i = first;
    }
}

void sprof_trace_path(struct sprof_tracer *tracer, const struct sprof_sample *sample,
                      struct sprof_path *path)
{
    path->count = 0;
    tracer->stretches.value_size = sizeof(struct stretch);
    const struct sprof_catalog *catalog = tracer->history->code->profile->catalog;
    tracer->failed |= !sprof_vec_resize(&tracer->edges, sprof_catalog_count(catalog, SPROF_EDGES));
    if (!tracer->failed)
        walk_back(&(struct walk){.tracer = tracer, .sample = sample, .path = path});
}

void sprof_tracer_clear(struct sprof_tracer *tracer)
{
    sprof_map_clear(&tracer->stretches);
    sprof_vec_free(&tracer->edges);
    sprof_vec_free(&tracer->untaken);
}
