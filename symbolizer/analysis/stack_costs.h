/* The self and total costs of every stack, in memory that follows the sampled stacks and not their
 * frames. A segment is a row of consecutive stacks that have one total, since each but the last has
 * no samples of its own and calls only the next. */
#ifndef SPROF_ANALYSIS_STACK_COSTS_H
#define SPROF_ANALYSIS_STACK_COSTS_H

#include "analysis/cost.h"
#include "sprof/catalog.h"
#include "support/vec.h"

#define SPROF_STACKS_A_WORD 64

/* A bit for each of that many stacks. */
struct sprof_stack_word {
    uint64_t has_self;
    uint64_t has_callees;
    uint64_t ends_segment;
    uint32_t segments_before;
    uint32_t inner_selves_before;
};

/* A zeroed one is empty. Each cost is followed by those of the other events. */
struct sprof_stack_costs {
    size_t event_count;
    uint32_t segment_count;
    SPROF_VEC(struct sprof_stack_word) words;
    SPROF_VEC(struct sprof_cost) totals;       /* by segment */
    SPROF_VEC(struct sprof_cost) inner_selves; /* of stacks with callees; a leaf's is its total */
    /* The first stack of each segment, depth first: each is followed by all that lie on it. */
    SPROF_VEC(uint32_t) order;
};

/* False when memory runs out. */
bool sprof_stack_costs_fill(struct sprof_stack_costs *costs, const struct sprof_catalog *catalog,
                            const struct sprof_cell_cost *cells, size_t cell_count,
                            size_t event_count);
void sprof_stack_costs_clear(struct sprof_stack_costs *costs);

/* Fetches into the CPU's cache what will soon be needed by one who is at `index` of the order. */
void sprof_prefetch_in_order(const struct sprof_stack_costs *costs,
                             const struct sprof_catalog *catalog, size_t index);

/* 0 for a stack on which no sample's lies. */
uint32_t sprof_segment_of(const struct sprof_stack_costs *costs, uint32_t stack);

/* For a stack that is in one. */
bool sprof_starts_segment(const struct sprof_stack_costs *costs, uint32_t stack);
bool sprof_ends_segment(const struct sprof_stack_costs *costs, uint32_t stack);

bool sprof_has_self(const struct sprof_stack_costs *costs, uint32_t stack);
const struct sprof_cost *sprof_stack_self(const struct sprof_stack_costs *costs, uint32_t stack);
const struct sprof_cost *sprof_stack_total(const struct sprof_stack_costs *costs, uint32_t stack);

#endif
