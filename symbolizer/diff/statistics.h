/* Decides whether a cost changed, from its value in each run before and after. */
#ifndef SPROF_DIFF_STATISTICS_H
#define SPROF_DIFF_STATISTICS_H

#include <math.h>
#include <stdbool.h>
#include <stddef.h>

enum sprof_side {
    SPROF_BEFORE,
    SPROF_AFTER,
    SPROF_SIDES
};

/* One row's cost over one side's runs. Runs that lack the row count as zeros. */
struct sprof_runs_cost {
    double sum;
    double sum_of_squares;
    double variance; /* of `sum`, from sampling alone */
    size_t logs;     /* the runs in which it is positive */
    double sum_of_logs;
    double sum_of_squared_logs;
};

static inline void sprof_runs_cost_add(struct sprof_runs_cost *cost, double count, double variance)
{
    cost->sum += count;
    cost->sum_of_squares += count * count;
    cost->variance += variance;
    if (count <= 0)
        return;
    double logarithm = log(count);
    cost->logs++;
    cost->sum_of_logs += logarithm;
    cost->sum_of_squared_logs += logarithm * logarithm;
}

struct sprof_experiment {
    size_t runs[SPROF_SIDES];
    struct sprof_runs_cost total[SPROF_SIDES];
    double squared_weights[SPROF_SIDES]; /* what the total's variance would be without bursts */
    bool ignores_spread;                 /* between runs, so that only sampling makes noise */
};

enum sprof_verdict {
    SPROF_NOISE,
    SPROF_MORE,
    SPROF_LESS
};

/* What is unknown or unbounded is NAN. */
struct sprof_change {
    double mean[SPROF_SIDES];
    double percent;
    double low_percent;
    double high_percent;
    enum sprof_verdict verdict;
};

/* Identical runs get a verdict other than noise, on the total or on any row at all, in under 1% of
 * comparisons. `rows_cost` is what all the rows add up to, on both sides. */
struct sprof_change sprof_judge_total(const struct sprof_experiment *experiment);
struct sprof_change sprof_judge_row(const struct sprof_experiment *experiment,
                                    const struct sprof_runs_cost row[SPROF_SIDES],
                                    double rows_cost);

/* For a run; 0 unless the verdict is more. */
static inline double sprof_sure_rise(const struct sprof_change *change)
{
    return change->verdict == SPROF_MORE ? change->mean[SPROF_AFTER] - change->mean[SPROF_BEFORE]
                                         : 0;
}

/* After less before, for a run, of costs that are no sums of samples and bring their own variance.
 * 0 when it is noise, at the same risk as the total. */
double sprof_sure_difference(const struct sprof_experiment *experiment,
                             const struct sprof_runs_cost costs[SPROF_SIDES]);

/* The value that Student's t exceeds, in either direction, with a small chance `risk`. No degrees
 * of freedom stands for a known variance. */
double sprof_critical_value(double risk, size_t degrees_of_freedom);

#endif
