/* Samples that were taken in one burst are not independent: the variance of a cost is the sum, over
 * bursts, of the square of its weight in each. A row may gather any stacks, so that sum cannot be
 * kept by stack. This keeps the bursts themselves, and thins them out when there are too many. */
#ifndef SPROF_ANALYSIS_BURSTS_H
#define SPROF_ANALYSIS_BURSTS_H

#include "analysis/cost.h"
#include "support/vec.h"

#define SPROF_MAX_BURST_SAMPLES (1 << 17)

struct sprof_burst_sample {
    struct sprof_cell cell;
    uint32_t burst; /* from 1 */
    float weight;
};

/* A zeroed one is empty. */
struct sprof_bursts {
    SPROF_VEC(struct sprof_burst_sample) samples; /* burst by burst */
    uint32_t count;                               /* of all bursts, kept or not */
    uint32_t halvings;
};

/* Adds a burst, numbering its samples. `count` is at most half of the limit. False when memory runs
 * out. */
bool sprof_bursts_add(struct sprof_bursts *bursts, const struct sprof_burst_sample *samples,
                      size_t count);

/* Forgets all but the first `count` bursts. */
void sprof_bursts_truncate(struct sprof_bursts *bursts, uint32_t count);

/* The part that one cost has in the bursts that were kept. It starts zeroed. */
struct sprof_burst_sum {
    const struct sprof_burst_sample *last;
    uint32_t bursts;
    double weight;
    double last_burst_weight;
    double covariance; /* the products of all pairs of weights that share a burst */
};

/* Takes samples in their order, and each only once however often it is given. */
void sprof_burst_sum_add(struct sprof_burst_sum *sum, const struct sprof_burst_sample *sample);

/* The variance of `cost`, which so far takes its samples to be independent. It is exact until
 * bursts are thinned out. `largest_burst` is the weight of the event's. */
double sprof_bursts_variance(const struct sprof_bursts *bursts, const struct sprof_burst_sum *sum,
                             struct sprof_cost cost, double largest_burst);

/* The most that it can be: as if all of the cost came in the largest bursts. */
double sprof_worst_variance(struct sprof_cost cost, double largest_burst);

#endif
