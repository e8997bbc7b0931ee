#include "unwind/flow.h"

#include "unwind/returning.h"

enum {
    MAX_NODES = UINT16_MAX,
    MAX_FUNCTION_SIZE = 1 << 19,
    MAX_ATTEMPTS = 16,
    CALL_ALIGNMENT = 16
};

/* Two things are assumed until the code contradicts them: that a call returns, and that code which
 * nothing else reaches is a case of the function's jump table. Nodes count from 1; 0 is none. */
struct path {
    struct sprof_frame_state state;
    uint16_t assumption; /* the node of the latest call, or of the case */
    bool has_just_returned;
    bool is_in_case;
    bool has_pushed_arguments;
    bool is_doubtful; /* a call has left them on the stack, as one that never returns does */
};

struct node {
    uint64_t addr;
    struct sprof_effect instruction;
    struct path path;
    bool is_reached;
    bool is_queued;
    bool is_proved;
    bool never_returns; /* for a call */
    bool opens_case;
};

struct flow {
    struct sprof_text *text;
    struct sprof_function_start entry;
    uint64_t reached_end;
    uint64_t cases_end;
    uint16_t *node_by_offset;
    SPROF_VEC(struct node) nodes;
    SPROF_VEC(uint16_t) queue;
    uint16_t refuted; /* an assumption */
    bool has_failed;
    bool is_trusted; /* the entry is a function's for certain */
};

static uint16_t number_at(const struct flow *flow, uint64_t addr)
{
    bool is_inside = addr >= flow->entry.start && addr < flow->entry.end;
    return is_inside ? flow->node_by_offset[addr - flow->entry.start] : 0;
}

static struct node *node_at(const struct flow *flow, uint64_t addr)
{
    return &flow->nodes.items[number_at(flow, addr)];
}

static void refute(struct flow *flow, uint16_t assumption)
{
    if (flow->refuted == 0 && assumption == 0)
        flow->has_failed = true;
    else if (flow->refuted == 0)
        flow->refuted = assumption;
}

static uint16_t add_node(struct flow *flow, uint64_t addr)
{
    struct node node = {.addr = addr};
    if (flow->nodes.count == MAX_NODES || !sprof_text_decode(flow->text, addr, &node.instruction) ||
        !sprof_vec_push(&flow->nodes, node))
        return 0;
    flow->reached_end = SPROF_MAX(flow->reached_end, addr + 1);
    return flow->node_by_offset[addr - flow->entry.start] = (uint16_t)(flow->nodes.count - 1);
}

/* Paths may differ in depth, as after alloca, but not just after a call or by way of a case. */
static bool merge_paths(struct flow *flow, struct path *path, const struct path *other)
{
    int32_t sp = path->state.value[SPROF_REG_SP];
    int32_t other_sp = other->state.value[SPROF_REG_SP];
    if (sp != other_sp && sprof_value_is_address(sp) && sprof_value_is_address(other_sp)) {
        if (other->has_just_returned || (other->is_in_case && !path->is_in_case))
            refute(flow, other->assumption);
        else if (path->has_just_returned)
            refute(flow, path->assumption);
    }
    path->has_just_returned &= other->has_just_returned;
    return sprof_state_merge(&path->state, &other->state);
}

static void reach(struct flow *flow, uint64_t addr, const struct path *path)
{
    if (addr < flow->entry.start || addr >= flow->entry.end)
        return;
    uint16_t number = number_at(flow, addr);
    if (number == 0 && (number = add_node(flow, addr)) == 0) {
        refute(flow, path->assumption);
        return;
    }
    struct node *node = &flow->nodes.items[number];
    if (!node->is_reached)
        node->path = *path;
    else if (!merge_paths(flow, &node->path, path) || node->is_queued)
        return;
    node->is_reached = node->is_queued = true;
    flow->has_failed |= !sprof_vec_push(&flow->queue, number);
}

static bool is_aligned_call(const struct node *node)
{
    int32_t sp = node->path.state.value[SPROF_REG_SP];
    return node->instruction.flow == SPROF_TRANSFER_CALL && sprof_value_is_address(sp) &&
           sp % CALL_ALIGNMENT == 0;
}

/* gcc does not align the stack for a callee that stays within its file. Unless that returns, the
 * path could run on into another function, and take its return for evidence. */
static bool may_be_unaligned(const struct flow *flow, const struct node *call)
{
    return (flow->entry.kind == SPROF_START_CALLED || flow->entry.kind == SPROF_START_LOADED) &&
           call->path.state.value[SPROF_REG_SP] <= -SPROF_WORD &&
           sprof_can_return(flow->text, call->instruction.target);
}

/* From the middle of a function, every call would seem to break the ABI's alignment. */
static bool is_contradiction(const struct flow *flow, const struct node *node)
{
    int32_t sp = node->path.state.value[SPROF_REG_SP];
    if (!sprof_value_is_address(sp))
        return false;
    if (node->instruction.flow == SPROF_TRANSFER_RETURN)
        return sp != -SPROF_WORD;
    if (node->instruction.flow == SPROF_TRANSFER_CALL && flow->entry.kind != SPROF_START_NAMED)
        return !is_aligned_call(node) && !may_be_unaligned(flow, node);
    return sp > -SPROF_WORD;
}

static bool goes_on(const struct node *node)
{
    return node->instruction.flow <= SPROF_TRANSFER_BRANCH && !node->never_returns;
}

static bool jumps(const struct node *node)
{
    return node->instruction.flow == SPROF_TRANSFER_BRANCH ||
           node->instruction.flow == SPROF_TRANSFER_JUMP;
}

static void advance(struct path *path, const struct sprof_effect *instruction, uint16_t number)
{
    int32_t old_sp = path->state.value[SPROF_REG_SP];
    sprof_state_apply(&path->state, instruction);
    if (instruction->operation == SPROF_OP_PUSH && path->assumption != 0 &&
        (instruction->from == SPROF_NO_REGISTER ||
         path->state.value[instruction->from] != SPROF_VALUE_CALLERS))
        path->has_pushed_arguments = true;
    if (path->state.value[SPROF_REG_SP] > old_sp)
        path->has_pushed_arguments = path->is_doubtful = false;
    if (instruction->flow != SPROF_TRANSFER_PADDING)
        path->has_just_returned = instruction->flow == SPROF_TRANSFER_CALL;
    if (instruction->flow != SPROF_TRANSFER_CALL)
        return;
    path->is_doubtful = path->has_pushed_arguments;
    if (!path->is_in_case)
        path->assumption = number;
}

static void follow_paths(struct flow *flow)
{
    while (flow->queue.count > 0 && !flow->refuted && !flow->has_failed) {
        uint16_t number = flow->queue.items[--flow->queue.count];
        flow->nodes.items[number].is_queued = false;
        struct node node = flow->nodes.items[number];
        if (is_contradiction(flow, &node))
            continue;
        advance(&node.path, &node.instruction, number);
        if (jumps(&node))
            reach(flow, node.instruction.target, &node.path);
        if (goes_on(&node))
            reach(flow, node.addr + node.instruction.length, &node.path);
    }
}

/* Only now, since a loop that moves the stack looks wrong until its paths have merged. */
static void check_nodes(struct flow *flow, size_t first)
{
    for (size_t i = first; i < flow->nodes.count && !flow->refuted; i++) {
        const struct node *node = &flow->nodes.items[i];
        if (node->is_reached && is_contradiction(flow, node))
            refute(flow, node->path.assumption);
    }
}

/* The deepest indirect jump: any other is a tail call. */
static bool find_dispatch(const struct flow *flow, struct path *path)
{
    bool found = false;
    for (size_t i = 1; i < flow->nodes.count; i++) {
        const struct node *node = &flow->nodes.items[i];
        if (!node->is_reached || !jumps(node) || node->instruction.target != 0)
            continue;
        if (!found || node->path.state.value[SPROF_REG_SP] < path->state.value[SPROF_REG_SP])
            *path = (struct path){.state = node->path.state, .is_in_case = true};
        found = true;
    }
    return found;
}

static void follow_cases(struct flow *flow)
{
    struct path path;
    if (!find_dispatch(flow, &path))
        return;
    /* Without a frame to tell them by, the functions that follow would all pass for cases. */
    if (flow->entry.kind != SPROF_START_NAMED && sprof_state_is_restored(&path.state))
        flow->cases_end = SPROF_MIN(flow->cases_end, flow->reached_end);
    for (uint64_t addr = flow->entry.start;
         addr < flow->cases_end && !flow->refuted && !flow->has_failed;) {
        size_t first_new = flow->nodes.count;
        path.assumption = number_at(flow, addr) ? number_at(flow, addr) : add_node(flow, addr);
        if (path.assumption == 0)
            return;
        struct node *node = &flow->nodes.items[path.assumption];
        uint64_t next = addr + node->instruction.length;
        if (!node->is_reached && node->instruction.flow != SPROF_TRANSFER_PADDING) {
            node->opens_case = true;
            reach(flow, addr, &path);
            follow_paths(flow);
            check_nodes(flow, first_new);
        }
        addr = next;
    }
}

static void attempt(struct flow *flow)
{
    flow->refuted = 0;
    flow->queue.count = 0;
    for (size_t i = 0; i < flow->nodes.count; i++) {
        struct node *node = &flow->nodes.items[i];
        node->is_reached = node->is_queued = node->opens_case = false;
    }
    reach(flow, flow->entry.start, &(struct path){.state = sprof_state_at_entry()});
    follow_paths(flow);
    check_nodes(flow, 1);
    if (flow->refuted || flow->has_failed)
        return;
    follow_cases(flow);
    check_nodes(flow, 1);
}

static bool settle(struct flow *flow)
{
    for (int i = 0; i < MAX_ATTEMPTS; i++) {
        attempt(flow);
        if (flow->has_failed || !flow->refuted)
            return !flow->has_failed;
        struct node *node = &flow->nodes.items[flow->refuted];
        if (node->opens_case)
            flow->cases_end = node->addr;
        else
            node->never_returns = true;
    }
    return false;
}

/* Whether the instruction bears out the depth of the stack that was found for it. */
static bool is_evidence(const struct flow *flow, const struct node *node)
{
    const struct sprof_frame_state *state = &node->path.state;
    bool is_named = flow->entry.kind == SPROF_START_NAMED;
    if (node->instruction.flow == SPROF_TRANSFER_RETURN)
        return is_named ? state->value[SPROF_REG_SP] == -SPROF_WORD
                        : sprof_state_is_restored(state);
    bool is_called = flow->entry.kind == SPROF_START_CALLED;
    if (is_called && node->path.assumption == 0)
        return true;
    if (node->instruction.flow == SPROF_TRANSFER_JUMP)
        return (is_named || is_called) && !node->path.is_in_case &&
               !number_at(flow, node->instruction.target) && sprof_state_is_restored(state);
    return is_aligned_call(node) && !node->path.is_doubtful &&
           (is_named || (flow->entry.kind != SPROF_START_POSSIBLE && !node->path.is_in_case));
}

/* A label's address is loaded too, and from there a call with pushed arguments may seem aligned. */
static void doubt_entry_if_unaligned(struct flow *flow)
{
    for (size_t i = 1; i < flow->nodes.count && flow->entry.kind == SPROF_START_LOADED; i++) {
        const struct node *node = &flow->nodes.items[i];
        if (node->is_reached && node->instruction.flow == SPROF_TRANSFER_CALL &&
            sprof_value_is_address(node->path.state.value[SPROF_REG_SP]) && !is_aligned_call(node))
            flow->entry.kind = SPROF_START_POSSIBLE;
    }
}

static void prove_paths_to_evidence(struct flow *flow)
{
    bool has_changed = true;
    for (int pass = 0; has_changed && pass < MAX_ATTEMPTS; pass++) {
        has_changed = false;
        for (size_t i = flow->nodes.count; i-- > 1;) {
            struct node *node = &flow->nodes.items[i];
            if (!node->is_reached || node->is_proved)
                continue;
            node->is_proved =
                is_evidence(flow, node) ||
                (jumps(node) && node_at(flow, node->instruction.target)->is_proved) ||
                (goes_on(node) && node_at(flow, node->addr + node->instruction.length)->is_proved);
            has_changed |= node->is_proved;
        }
    }
}

/* Code that starts a thread or a fiber has a name too, but calls or jumps on with no caller. */
static bool is_entered_by_call(const struct flow *flow)
{
    if (node_at(flow, flow->entry.start)->is_proved)
        return true;
    for (size_t i = 1; i < flow->nodes.count; i++) {
        const struct node *node = &flow->nodes.items[i];
        if (node->instruction.flow == SPROF_TRANSFER_CALL ||
            node->instruction.flow == SPROF_TRANSFER_RETURN ||
            (jumps(node) && !number_at(flow, node->instruction.target)))
            return false;
    }
    return true;
}

static struct sprof_rule rule_at(const struct node *node)
{
    struct sprof_frame_state state = node->path.state;
    /* The same rule serves while the callee runs. */
    if (node->instruction.flow == SPROF_TRANSFER_CALL)
        sprof_state_apply(&state, &node->instruction);
    return sprof_state_rule(&state);
}

static bool is_sure(const struct flow *flow, const struct node *node)
{
    bool is_assumed = node->path.is_in_case || node->path.is_doubtful;
    return node->is_reached && (node->is_proved || (flow->is_trusted && !is_assumed));
}

static void give_rules(const struct flow *flow, struct sprof_rule_sink sink)
{
    struct sprof_rule last = {0};
    uint64_t start = 0;
    uint64_t end = 0;
    for (uint64_t addr = flow->entry.start; addr < flow->reached_end; addr++) {
        const struct node *node = node_at(flow, addr);
        if (!is_sure(flow, node))
            continue;
        struct sprof_rule rule = rule_at(node);
        if (rule.kind != SPROF_RULE_OFFSETS)
            continue;
        if (addr != end || memcmp(&rule, &last, sizeof(rule)) != 0) {
            sink.take(sink.context, start, end - start, &last);
            start = addr;
            last = rule;
        }
        end = addr + node->instruction.length;
    }
    sink.take(sink.context, start, end - start, &last);
}

/* Clear the flow whatever the result. */
static bool analyse(struct flow *flow, struct sprof_text *text, struct sprof_function_start entry)
{
    *flow = (struct flow){.text = text, .entry = entry, .cases_end = entry.end};
    if (entry.end <= entry.start || entry.end - entry.start > MAX_FUNCTION_SIZE)
        return false;
    flow->node_by_offset = calloc(entry.end - entry.start, sizeof(uint16_t));
    if (!flow->node_by_offset || !sprof_vec_resize(&flow->nodes, 1) || !settle(flow))
        return false;
    doubt_entry_if_unaligned(flow);
    prove_paths_to_evidence(flow);
    flow->is_trusted = flow->entry.kind == SPROF_START_NAMED && is_entered_by_call(flow);
    return true;
}

static void clear_flow(struct flow *flow)
{
    free(flow->node_by_offset);
    sprof_vec_free(&flow->nodes);
    sprof_vec_free(&flow->queue);
}

void sprof_follow_flow(struct sprof_text *text, struct sprof_function_start entry,
                       struct sprof_rule_sink sink)
{
    struct flow flow;
    if (analyse(&flow, text, entry))
        give_rules(&flow, sink);
    clear_flow(&flow);
}

bool sprof_flow_state_at(struct sprof_text *text, struct sprof_function_start entry,
                         uint64_t elf_addr, struct sprof_frame_state *state)
{
    struct flow flow;
    bool is_found = false;
    bool is_analysed = analyse(&flow, text, entry);
    for (uint64_t back = 0; is_analysed && !is_found && back < SPROF_LONGEST_INSTRUCTION; back++) {
        const struct node *node = node_at(&flow, elf_addr - back);
        is_found = is_sure(&flow, node) && back < node->instruction.length;
        *state = node->path.state;
    }
    clear_flow(&flow);
    return is_found;
}
