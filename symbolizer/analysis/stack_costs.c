#include "analysis/stack_costs.h"

#define PREFETCH_DISTANCE ((size_t)8)
#define CACHE_LINE 64

static struct sprof_stack_word *word_of(const struct sprof_stack_costs *costs, uint32_t stack)
{
    return &costs->words.items[stack / SPROF_STACKS_A_WORD];
}

static uint64_t bit_of(uint32_t stack)
{
    return UINT64_C(1) << stack % SPROF_STACKS_A_WORD;
}

static uint32_t count_below(uint64_t bits, uint32_t stack)
{
    return (uint32_t)__builtin_popcountll(bits & (bit_of(stack) - 1));
}

static bool is_sampled(const struct sprof_stack_costs *costs, uint32_t stack)
{
    const struct sprof_stack_word *word = word_of(costs, stack);
    return (word->has_self | word->has_callees) & bit_of(stack);
}

bool sprof_has_self(const struct sprof_stack_costs *costs, uint32_t stack)
{
    return word_of(costs, stack)->has_self & bit_of(stack);
}

bool sprof_ends_segment(const struct sprof_stack_costs *costs, uint32_t stack)
{
    return word_of(costs, stack)->ends_segment & bit_of(stack);
}

bool sprof_starts_segment(const struct sprof_stack_costs *costs, uint32_t stack)
{
    return stack == 0 || !is_sampled(costs, stack - 1) || sprof_ends_segment(costs, stack - 1);
}

uint32_t sprof_segment_of(const struct sprof_stack_costs *costs, uint32_t stack)
{
    const struct sprof_stack_word *word = word_of(costs, stack);
    return is_sampled(costs, stack) ? word->segments_before + count_below(word->ends_segment, stack)
                                    : 0;
}

static struct sprof_cost *total_of(const struct sprof_stack_costs *costs, uint32_t stack)
{
    return &costs->totals.items[sprof_segment_of(costs, stack) * costs->event_count];
}

/* NULL unless the stack has both samples and callees. */
static struct sprof_cost *inner_self_of(const struct sprof_stack_costs *costs, uint32_t stack)
{
    const struct sprof_stack_word *word = word_of(costs, stack);
    uint64_t inner = word->has_self & word->has_callees;
    if (!(inner & bit_of(stack)))
        return NULL;
    return &costs->inner_selves.items[(word->inner_selves_before + count_below(inner, stack)) *
                                      costs->event_count];
}

const struct sprof_cost *sprof_stack_total(const struct sprof_stack_costs *costs, uint32_t stack)
{
    return total_of(costs, stack);
}

const struct sprof_cost *sprof_stack_self(const struct sprof_stack_costs *costs, uint32_t stack)
{
    if (!sprof_has_self(costs, stack))
        return costs->totals.items;
    const struct sprof_cost *inner = inner_self_of(costs, stack);
    return inner ? inner : total_of(costs, stack);
}

/* A stack's id is above its caller's, so one pass downwards reaches every caller. */
static void mark_callers(struct sprof_stack_costs *costs, const struct sprof_catalog *catalog)
{
    for (uint32_t stack = sprof_catalog_count(catalog, SPROF_STACKS);
         stack-- > SPROF_FIRST_STACK;) {
        if (!is_sampled(costs, stack))
            continue;
        uint32_t caller = sprof_catalog_stack(catalog, stack)->caller;
        word_of(costs, caller)->has_callees |= bit_of(caller);
        if (caller + 1 != stack || caller < SPROF_FIRST_STACK)
            word_of(costs, caller)->ends_segment |= bit_of(caller);
    }
}

static bool make_room(struct sprof_stack_costs *costs)
{
    uint32_t inner_selves = 0;
    costs->segment_count = 1;
    for (size_t i = 0; i < costs->words.count; i++) {
        struct sprof_stack_word *word = &costs->words.items[i];
        word->ends_segment |= word->has_self;
        word->segments_before = costs->segment_count;
        word->inner_selves_before = inner_selves;
        costs->segment_count += (uint32_t)__builtin_popcountll(word->ends_segment);
        inner_selves += (uint32_t)__builtin_popcountll(word->has_self & word->has_callees);
    }
    return sprof_vec_resize(&costs->totals, costs->segment_count * costs->event_count) &&
           sprof_vec_resize(&costs->inner_selves, inner_selves * costs->event_count);
}

static bool is_start(const struct sprof_stack_costs *costs, uint32_t stack)
{
    return is_sampled(costs, stack) && sprof_starts_segment(costs, stack);
}

/* Like stacks, segments have higher numbers than their callers. The ends lie on segment 0. */
static void find_callers(const struct sprof_stack_costs *costs, const struct sprof_catalog *catalog,
                         uint32_t *callers)
{
    uint32_t stack_count = sprof_catalog_count(catalog, SPROF_STACKS);
    for (uint32_t stack = 0, segment = 1; stack < stack_count; stack++)
        if (is_start(costs, stack))
            callers[segment++] =
                stack < SPROF_FIRST_STACK
                    ? 0
                    : sprof_segment_of(costs, sprof_catalog_stack(catalog, stack)->caller);
}

/* Also counts, by segment, how many others lie on it. */
static void pass_totals_up(struct sprof_stack_costs *costs, const uint32_t *callers,
                           uint32_t *sizes)
{
    size_t events = costs->event_count;
    struct sprof_cost *totals = costs->totals.items;
    for (size_t segment = costs->segment_count; --segment > 0;) {
        __builtin_prefetch(
            &totals[callers[segment - SPROF_MIN(segment, 2 * PREFETCH_DISTANCE)] * events]);
        if (callers[segment] == 0)
            continue;
        sprof_costs_add(&totals[callers[segment] * events], &totals[segment * events], events);
        sizes[callers[segment]] += sizes[segment] + 1;
    }
}

/* Turns each segment's caller into its place in the order, and its size into its next callee's. */
static void find_places(uint32_t segment_count, uint32_t *callers, uint32_t *sizes)
{
    for (uint32_t segment = 1; segment < segment_count; segment++) {
        uint32_t *next = &sizes[callers[segment]];
        callers[segment] = *next;
        *next += sizes[segment] + 1;
        sizes[segment] = callers[segment] + 1;
    }
}

static bool add_up_in_order(struct sprof_stack_costs *costs, const struct sprof_catalog *catalog)
{
    uint32_t *callers = calloc(costs->segment_count, sizeof(*callers));
    if (!callers || !sprof_vec_resize(&costs->order, costs->segment_count)) {
        free(callers);
        return false;
    }
    uint32_t *sizes = costs->order.items;
    find_callers(costs, catalog, callers);
    pass_totals_up(costs, callers, sizes);
    find_places(costs->segment_count, callers, sizes);
    const uint32_t *places = callers;
    uint32_t stack_count = sprof_catalog_count(catalog, SPROF_STACKS);
    for (uint32_t stack = 0, segment = 1; stack < stack_count; stack++)
        if (is_start(costs, stack))
            costs->order.items[places[segment++]] = stack;
    costs->order.count--;
    free(callers);
    return true;
}

bool sprof_stack_costs_fill(struct sprof_stack_costs *costs, const struct sprof_catalog *catalog,
                            const struct sprof_cell_cost *cells, size_t cell_count,
                            size_t event_count)
{
    uint32_t stack_count = sprof_catalog_count(catalog, SPROF_STACKS);
    costs->event_count = event_count;
    if (!sprof_vec_resize(&costs->words, stack_count / SPROF_STACKS_A_WORD + 1))
        return false;
    for (size_t i = 0; i < cell_count; i++)
        word_of(costs, cells[i].cell.stack)->has_self |= bit_of(cells[i].cell.stack);
    mark_callers(costs, catalog);
    if (!make_room(costs))
        return false;
    for (size_t i = 0; i < cell_count; i++) {
        const struct sprof_cell *cell = &cells[i].cell;
        sprof_costs_add(total_of(costs, cell->stack) + cell->event, &cells[i].cost, 1);
        struct sprof_cost *inner = inner_self_of(costs, cell->stack);
        if (inner)
            sprof_costs_add(inner + cell->event, &cells[i].cost, 1);
    }
    return add_up_in_order(costs, catalog);
}

void sprof_prefetch_in_order(const struct sprof_stack_costs *costs,
                             const struct sprof_catalog *catalog, size_t index)
{
    if (index + 2 * PREFETCH_DISTANCE >= costs->order.count)
        return;
    __builtin_prefetch(word_of(costs, costs->order.items[index + 2 * PREFETCH_DISTANCE]));
    uint32_t stack = costs->order.items[index + PREFETCH_DISTANCE];
    __builtin_prefetch(total_of(costs, stack));
    if (stack < SPROF_FIRST_STACK)
        return;
    const char *node = (const char *)sprof_catalog_stack(catalog, stack);
    __builtin_prefetch(node);
    __builtin_prefetch(node + CACHE_LINE);
}

void sprof_stack_costs_clear(struct sprof_stack_costs *costs)
{
    sprof_vec_free(&costs->words);
    sprof_vec_free(&costs->order);
    sprof_vec_free(&costs->totals);
    sprof_vec_free(&costs->inner_selves);
}
