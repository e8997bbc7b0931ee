#include "field/flow.h"

enum {
    MAX_PASSES = 64, /* after which a block that still changes knows nothing */
    JUMP_LOOKBACK = 3
};

/* Code that is entered only at its first step. */
struct block {
    struct sprof_knowledge known;
    uint32_t first_step;
    bool is_reached;
    bool has_changed;
    bool is_given_up;
};

struct flow {
    struct sprof_type_machine machine;
    SPROF_VEC(struct block) blocks;
    uint32_t *block_of; /* for each step that starts one */
    struct block cases; /* what holds at every jump through a table */
    unsigned passes;
};

static bool starts_block(const struct sprof_body *body, size_t index)
{
    const struct sprof_body_step *step = &body->steps.items[index];
    return step->matters && (step->is_target || step->is_orphan || index == body->entry);
}

static void enter(struct flow *flow, struct block *block, const struct sprof_knowledge *known)
{
    if (!block->is_reached) {
        block->known = *known;
        block->is_reached = block->has_changed = true;
    } else if (!block->is_given_up &&
               sprof_meet_knowledge(flow->machine.data, &block->known, known)) {
        block->has_changed = true;
        block->is_given_up = flow->passes > MAX_PASSES;
        if (block->is_given_up)
            sprof_know_nothing(&block->known, false);
    }
}

/* As against a tail call, which leaves no frame and takes its target whole from somewhere. */
static bool jumps_through_table(const struct sprof_type_machine *machine)
{
    const struct sprof_body_step *step = &machine->body->steps.items[machine->at];
    if (step->instruction.flow != SPROF_FLOW_JUMP || step->instruction.has_target)
        return false;
    struct sprof_content top = machine->known.registers[sprof_host_abi.stack_pointer];
    if (top.origin != SPROF_CFA_ORIGIN || top.offset != -sprof_host_abi.entry_depth)
        return true;
    for (uint32_t back = 0; back <= SPROF_MIN(machine->at, JUMP_LOOKBACK); back++) {
        const struct sprof_data_effect *effect = &(step - back)->effect;
        if (effect->sum.index < SPROF_GENERAL_REGISTERS &&
            (effect->size > 0 || effect->sum.base < SPROF_GENERAL_REGISTERS))
            return true;
    }
    return false;
}

/* With `touches`, finds those; without, passes on what is known. */
static void run_block(struct flow *flow, const struct block *block, struct sprof_touch *touches)
{
    struct sprof_type_machine *machine = &flow->machine;
    const struct sprof_body *body = machine->body;
    machine->known = block->known;
    for (machine->at = block->first_step;; machine->at++) {
        const struct sprof_body_step *step = &body->steps.items[machine->at];
        if (!step->matters)
            return;
        sprof_heed_declarations(machine);
        if (touches && step->is_asked)
            touches[machine->at] = sprof_find_touch(machine);
        sprof_execute(machine);
        if (!touches && step->target != SPROF_NO_ID && body->steps.items[step->target].matters)
            enter(flow, &flow->blocks.items[flow->block_of[step->target]], &machine->known);
        if (!touches && jumps_through_table(machine))
            enter(flow, &flow->cases, &machine->known);
        if (!step->falls_through)
            return;
        if (starts_block(body, machine->at + 1))
            break;
    }
    if (!touches)
        enter(flow, &flow->blocks.items[flow->block_of[machine->at + 1]], &machine->known);
}

static bool run_pass(struct flow *flow)
{
    bool has_run = false;
    bool has_new_cases = flow->cases.has_changed;
    flow->cases.has_changed = false;
    flow->passes++;
    for (size_t i = 0; i < flow->blocks.count; i++) {
        struct block *block = &flow->blocks.items[i];
        if (has_new_cases && flow->machine.body->steps.items[block->first_step].is_orphan)
            enter(flow, block, &flow->cases.known);
        if (!block->has_changed)
            continue;
        block->has_changed = false;
        has_run = true;
        run_block(flow, block, NULL);
    }
    return has_run;
}

/* What is still not reached, such as the handler of an exception, starts from its variables alone.
 * It passes nothing on, since it would only cloud the code that it joins. */
static void find_touches(struct flow *flow, struct sprof_touch *touches)
{
    const struct sprof_body *body = flow->machine.body;
    struct block *pending = NULL;
    for (size_t i = 0; i < body->steps.count; i++) {
        if (starts_block(body, i))
            pending = &flow->blocks.items[flow->block_of[i]];
        if (!pending || !body->steps.items[i].is_asked)
            continue;
        struct block *block = pending;
        pending = NULL;
        if (!block->is_reached)
            sprof_know_nothing(&block->known, false);
        run_block(flow, block, touches);
    }
}

bool sprof_follow_types(struct sprof_module_data *data, const struct sprof_body *body,
                        struct sprof_touch *touches)
{
    struct flow flow = {.machine = {.data = data, .body = body},
                        .block_of = calloc(body->steps.count, sizeof(*flow.block_of))};
    size_t count = 0;
    for (size_t i = 0; flow.block_of && i < body->steps.count; i++)
        if (starts_block(body, i))
            flow.block_of[i] = (uint32_t)count++;
    bool ok = flow.block_of && sprof_vec_resize(&flow.blocks, count);
    if (ok) {
        for (uint32_t i = 0; i < body->steps.count; i++)
            if (starts_block(body, i))
                flow.blocks.items[flow.block_of[i]].first_step = i;
        sprof_know_nothing(&flow.machine.known, true);
        if (starts_block(body, body->entry))
            enter(&flow, &flow.blocks.items[flow.block_of[body->entry]], &flow.machine.known);
        while (run_pass(&flow))
            continue;
        find_touches(&flow, touches);
    }
    sprof_vec_free(&flow.blocks);
    free(flow.block_of);
    return ok;
}
