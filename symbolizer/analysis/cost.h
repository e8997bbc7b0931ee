/* What samples add up to. */
#ifndef SPROF_ANALYSIS_COST_H
#define SPROF_ANALYSIS_COST_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* With fewer independent samples, a share is likely to be off by a third or more. */
#define SPROF_FIRM_SAMPLES 10

struct sprof_cost {
    uint64_t samples;
    /* The sum of their weights; in a loaded profile, scaled for time off the counter. */
    uint64_t count;
    /* Of `count`, from sampling: the sum of the squared weights. A view's rows also allow for
     * bursts. */
    double variance;
};

static inline void sprof_costs_add(struct sprof_cost *sums, const struct sprof_cost *costs,
                                   size_t event_count)
{
    for (size_t i = 0; i < event_count; i++) {
        sums[i].samples += costs[i].samples;
        sums[i].variance += costs[i].variance;
        /* A sum that wrapped would be less than its parts, and put a callee before its caller. */
        if (__builtin_add_overflow(sums[i].count, costs[i].count, &sums[i].count))
            sums[i].count = UINT64_MAX;
    }
}

/* By weight, from 0 to 1. Of nothing, it is 0. */
static inline double sprof_cost_share(struct sprof_cost part, struct sprof_cost whole)
{
    return whole.count ? (double)part.count / (double)whole.count : 0;
}

/* Whether a sum is as sure as SPROF_FIRM_SAMPLES independent samples of one weight, when rounded.
 */
static inline bool sprof_is_firm(double sum, double variance)
{
    return sum > 0 && sum * sum >= (SPROF_FIRM_SAMPLES - 0.5) * variance;
}

/* The samples that share these are added up into one struct sprof_cost. It is compared as bytes, so
 * a new field needs only a value from the builder. */
struct sprof_cell {
    uint32_t stack;
    uint32_t thread; /* 0 unless the profile keeps threads, or the thread may be idle */
    uint32_t attributes;
    uint16_t cpu;     /* 0 unless it keeps CPUs */
    uint8_t event;    /* an index in the profile's events */
    bool may_be_idle; /* only while it is loaded */
};

_Static_assert(sizeof(struct sprof_cell) == 16, "a cell has no padding, and there may be millions");

/* Linux numbers no CPU this high. */
#define SPROF_CELL_UNKNOWN_CPU UINT16_MAX

struct sprof_cell_cost {
    struct sprof_cell cell;
    struct sprof_cost cost;
};

#endif
