#include "analysis/bursts.h"

#include <math.h>

static bool is_kept(const struct sprof_bursts *bursts, uint32_t burst)
{
    return burst % (UINT64_C(1) << bursts->halvings) == 0;
}

static void halve(struct sprof_bursts *bursts)
{
    bursts->halvings++;
    size_t kept = 0;
    for (size_t i = 0; i < bursts->samples.count; i++)
        if (is_kept(bursts, bursts->samples.items[i].burst))
            bursts->samples.items[kept++] = bursts->samples.items[i];
    bursts->samples.count = kept;
}

bool sprof_bursts_add(struct sprof_bursts *bursts, const struct sprof_burst_sample *samples,
                      size_t count)
{
    if (bursts->count == UINT32_MAX)
        return true;
    uint32_t burst = ++bursts->count;
    while (is_kept(bursts, burst) && bursts->samples.count + count > SPROF_MAX_BURST_SAMPLES)
        halve(bursts);
    if (!is_kept(bursts, burst))
        return true;
    for (size_t i = 0; i < count; i++) {
        struct sprof_burst_sample sample = {samples[i].cell, burst, samples[i].weight};
        if (!sprof_vec_push(&bursts->samples, sample))
            return false;
    }
    return true;
}

void sprof_bursts_truncate(struct sprof_bursts *bursts, uint32_t count)
{
    while (bursts->samples.count > 0 &&
           bursts->samples.items[bursts->samples.count - 1].burst > count)
        bursts->samples.count--;
    bursts->count = count;
    if (count == 0)
        bursts->halvings = 0;
}

void sprof_burst_sum_add(struct sprof_burst_sum *sum, const struct sprof_burst_sample *sample)
{
    if (sum->last == sample)
        return;
    if (!sum->last || sum->last->burst != sample->burst) {
        sum->bursts++;
        sum->last_burst_weight = 0;
    }
    double weight = (double)sample->weight;
    sum->last = sample;
    sum->covariance += 2 * sum->last_burst_weight * weight;
    sum->last_burst_weight += weight;
    sum->weight += weight;
}

double sprof_worst_variance(struct sprof_cost cost, double largest_burst)
{
    return fmax(cost.variance, (double)cost.count * fmin((double)cost.count, largest_burst));
}

double sprof_bursts_variance(const struct sprof_bursts *bursts, const struct sprof_burst_sum *sum,
                             struct sprof_cost cost, double largest_burst)
{
    if (bursts->halvings == 0)
        return cost.variance + sum->covariance;
    if (sum->bursts < SPROF_FIRM_SAMPLES || sum->weight <= 0)
        return sprof_worst_variance(cost, largest_burst);
    /* The kept bursts stand for the whole cost, unless much of it was plainly sampled steadily. */
    double scale = fmin((double)cost.count / sum->weight, 2 * exp2(bursts->halvings));
    return cost.variance + sum->covariance * scale;
}
