#include "history/range.h"

enum {
    MAX_CHECKED_SIZE = 256 * 1024,
    /* With no code to show a missing branch, length is the only sign of one. */
    MAX_UNCHECKED_SIZE = 4096,
};

static enum sprof_range_verdict judge(struct sprof_code *code, struct sprof_range_count *range,
                                      bool may_be_interrupted)
{
    uint32_t module = (uint32_t)range->start.module;
    uint64_t size = range->last.offset - range->start.offset;
    if (range->last.module != module || size > MAX_CHECKED_SIZE)
        return SPROF_RANGE_REJECTED;
    struct sprof_instruction at;
    if (!sprof_code_decode(code, module, range->start.offset, &at))
        return size > MAX_UNCHECKED_SIZE ? SPROF_RANGE_REJECTED : SPROF_RANGE_UNCHECKED;
    range->branch_count = 1;
    while (at.offset < range->last.offset) {
        range->branch_count += at.flow == SPROF_FLOW_CONDITIONAL;
        if (!sprof_can_fall_through(&at) ||
            !sprof_code_decode(code, module, at.offset + at.size, &at))
            return SPROF_RANGE_REJECTED;
    }
    bool ends_well = at.flow != SPROF_FLOW_NEXT || may_be_interrupted;
    return at.offset == range->last.offset && ends_well ? SPROF_RANGE_VALID : SPROF_RANGE_REJECTED;
}

void sprof_judge_range(struct sprof_code *code, struct sprof_range_count *range,
                       bool may_be_interrupted)
{
    range->verdict = judge(code, range, may_be_interrupted);
}

static void visit_known_sources(const struct sprof_history *history,
                                const struct sprof_range_count *range, sprof_branch_visitor *visit,
                                void *context)
{
    size_t first = sprof_history_first_edge(history, range->start);
    size_t end = sprof_history_first_edge(history, range->last);
    const struct sprof_edge_count *edges = history->edges.items;
    const struct sprof_edge_count *visited = NULL;
    for (size_t i = first; i < end; i++) {
        /* An edge that leaves the module from the middle of straight code is an interrupt. */
        if (edges[i].to.module != edges[i].from.module ||
            !sprof_may_be_conditional(edges[i].kind) ||
            (visited && visited->from.offset == edges[i].from.offset))
            continue;
        visited = &edges[i];
        visit(context, visited->from);
    }
}

void sprof_visit_untaken(const struct sprof_history *history, const struct sprof_range_count *range,
                         sprof_branch_visitor *visit, void *context)
{
    if (range->verdict == SPROF_RANGE_UNCHECKED)
        visit_known_sources(history, range, visit, context);
    if (range->verdict != SPROF_RANGE_VALID)
        return;
    struct sprof_instruction instruction;
    for (struct sprof_position at = range->start;
         at.offset < range->last.offset &&
         sprof_code_decode(history->code, (uint32_t)at.module, at.offset, &instruction);
         at.offset += instruction.size)
        if (instruction.flow == SPROF_FLOW_CONDITIONAL)
            visit(context, at);
}
