#include "diff/statistics.h"

#include <math.h>
#include <stdbool.h>

#include "analysis/cost.h"

/* The chances of a false verdict. They add up to less than 1%, as run times are not quite normal.
 */
static const double TOTAL_RISK = 0.001;
static const double ROWS_RISK = 0.005;

/* An interval that reaches further is as good as open. */
static const double LARGEST_BOUND_PERCENT = 1e5;

enum {
    BISECTIONS = 20,
    LARGEST_EXPONENT = 32
};

/* For whole degrees of freedom the distribution is a finite series in the angle atan(t / sqrt(n)).
 */
static double tail_of_t(double t, size_t degrees)
{
    if (degrees == 0)
        return erfc(t / M_SQRT2);
    double angle = atan(t / sqrt((double)degrees));
    double cosine = cos(angle);
    bool is_odd = degrees % 2;
    double term = is_odd ? cosine : 1;
    double series = 0;
    for (size_t power = is_odd; power + 2 <= degrees; power += 2) {
        series += term;
        term *= cosine * cosine * (double)(power + 1) / (double)(power + 2);
    }
    return 1 - (is_odd ? M_2_PI * (angle + sin(angle) * series) : sin(angle) * series);
}

double sprof_critical_value(double risk, size_t degrees_of_freedom)
{
    double low = 0;
    double high = LARGEST_EXPONENT;
    for (int i = 0; i < BISECTIONS; i++) {
        double middle = (low + high) / 2;
        *(tail_of_t(exp2(middle), degrees_of_freedom) > risk ? &low : &high) = middle;
    }
    return exp2(high);
}

/* The weight of the lumps in which a cost comes: of a sample, or of its part of a burst. */
static double lump_of(const struct sprof_runs_cost *cost)
{
    return cost->sum > 0 ? cost->variance / cost->sum : 0;
}

/* The sampling variance for each unit of the row's cost. */
static double find_lump(const struct sprof_experiment *experiment,
                        const struct sprof_runs_cost *row, int side)
{
    int other = side == SPROF_BEFORE ? SPROF_AFTER : SPROF_BEFORE;
    const struct sprof_runs_cost *total = experiment->total;
    if (total[side].sum <= 0)
        return lump_of(&row[other]);
    double lump = fmax(lump_of(&row[side]), experiment->squared_weights[side] / total[side].sum);
    if (sprof_is_firm(row[side].sum, row[side].variance) || row[other].sum <= 0)
        return lump;
    /* This side may have missed whole bursts of the row. The other tells how much of one it fills:
     * all of it, if that side was sampled steadily and so cannot tell. */
    return fmax(lump, lump_of(&total[side]) * lump_of(&row[other]) / lump_of(&total[other]));
}

static size_t degrees_of(const struct sprof_experiment *experiment)
{
    return experiment->ignores_spread
               ? 0
               : experiment->runs[SPROF_BEFORE] + experiment->runs[SPROF_AFTER] - 2;
}

/* The squared margin of one run, from the spread between runs. */
static double margin_between_runs(const struct sprof_experiment *experiment,
                                  const struct sprof_runs_cost *row, double risk)
{
    size_t degrees = degrees_of(experiment);
    double deviations = 0;
    for (int side = 0; side < SPROF_SIDES; side++) {
        double mean = row[side].sum / (double)experiment->runs[side];
        deviations += fmax(0, row[side].sum_of_squares - row[side].sum * mean);
    }
    return degrees ? pow(sprof_critical_value(risk, degrees), 2) * deviations / (double)degrees : 0;
}

/* The squared margin of each side's mean: from the spread between runs, but never less than
 * sampling alone would give, since a few runs can agree by luck. */
static void find_margins(const struct sprof_experiment *experiment,
                         const struct sprof_runs_cost *row, const double *mean, double risk,
                         double between_runs, double *margin)
{
    double z = sprof_critical_value(risk, 0);
    for (int side = 0; side < SPROF_SIDES; side++) {
        /* A side with few samples or none may just have missed them. */
        double expected = fmax(mean[side], (mean[SPROF_BEFORE] + mean[SPROF_AFTER]) / 2);
        double lump = find_lump(experiment, row, side);
        margin[side] = fmax(between_runs, z * z * lump * expected) / (double)experiment->runs[side];
    }
}

/* Runs vary in proportion to their cost, so a slower side's spread says too much of the other's,
 * except in logarithms. Those of a few samples are too erratic. */
static bool suits_logarithms(const struct sprof_experiment *experiment,
                             const struct sprof_runs_cost *row)
{
    for (int side = 0; side < SPROF_SIDES; side++) {
        double runs = (double)experiment->runs[side];
        if (row[side].logs != experiment->runs[side] ||
            !sprof_is_firm(row[side].sum / runs, row[side].variance / runs))
            return false;
    }
    return degrees_of(experiment) > 0;
}

/* Widens an interval of sampling noise to hold Student's for the runs' logarithms. */
static void cover_spread(struct sprof_change *change, const struct sprof_experiment *experiment,
                         const struct sprof_runs_cost *row, double risk)
{
    double mean[SPROF_SIDES];
    double deviations = 0;
    double inverse_runs = 0;
    for (int side = 0; side < SPROF_SIDES; side++) {
        mean[side] = row[side].sum_of_logs / (double)row[side].logs;
        deviations += fmax(0, row[side].sum_of_squared_logs - row[side].sum_of_logs * mean[side]);
        inverse_runs += 1 / (double)row[side].logs;
    }
    size_t degrees = degrees_of(experiment);
    double margin =
        sprof_critical_value(risk, degrees) * sqrt(deviations / (double)degrees * inverse_runs);
    double difference = mean[SPROF_AFTER] - mean[SPROF_BEFORE];
    double high_percent = 100 * expm1(difference + margin);
    change->low_percent = fmin(change->low_percent, 100 * expm1(difference - margin));
    if (high_percent > change->high_percent)
        change->high_percent = high_percent < LARGEST_BOUND_PERCENT ? high_percent : NAN;
    if ((change->verdict == SPROF_MORE ? difference : -difference) <= margin)
        change->verdict = SPROF_NOISE;
}

/* The interval is Fieller's: every ratio that the data do not reject. So it leaves out 0% exactly
 * when there is a verdict. */
static struct sprof_change judge(const struct sprof_experiment *experiment,
                                 const struct sprof_runs_cost *row, double risk)
{
    struct sprof_change change = {.percent = NAN, .low_percent = NAN, .high_percent = NAN};
    for (int side = 0; side < SPROF_SIDES; side++)
        change.mean[side] = row[side].sum / (double)experiment->runs[side];
    double before = change.mean[SPROF_BEFORE];
    double after = change.mean[SPROF_AFTER];
    if (before + after <= 0)
        return change;
    double margin[SPROF_SIDES];
    bool by_logarithms = suits_logarithms(experiment, row);
    find_margins(experiment, row, change.mean, risk,
                 by_logarithms ? 0 : margin_between_runs(experiment, row, risk), margin);
    if (pow(after - before, 2) > margin[SPROF_BEFORE] + margin[SPROF_AFTER])
        change.verdict = after > before ? SPROF_MORE : SPROF_LESS;
    if (before > 0)
        change.percent = 100 * (after / before - 1);

    double sure_before = before * before - margin[SPROF_BEFORE];
    double sure_after = after * after - margin[SPROF_AFTER];
    double outer = before * after + sqrt(pow(before * after, 2) - sure_before * sure_after);
    change.low_percent = sure_after > 0 ? 100 * (sure_after / outer - 1) : -100;
    if (sure_before > 0)
        change.high_percent = 100 * (outer / sure_before - 1);
    if (by_logarithms)
        cover_spread(&change, experiment, row, risk);
    return change;
}

struct sprof_change sprof_judge_total(const struct sprof_experiment *experiment)
{
    return judge(experiment, experiment->total, TOTAL_RISK);
}

/* The rows share the risk in proportion to their cost, so a thousand cold ones do not hide a change
 * in a hot one. */
struct sprof_change sprof_judge_row(const struct sprof_experiment *experiment,
                                    const struct sprof_runs_cost row[SPROF_SIDES], double rows_cost)
{
    return judge(experiment, row,
                 ROWS_RISK * (row[SPROF_BEFORE].sum + row[SPROF_AFTER].sum) / rows_cost);
}

double sprof_sure_difference(const struct sprof_experiment *experiment,
                             const struct sprof_runs_cost costs[SPROF_SIDES])
{
    double between_runs = margin_between_runs(experiment, costs, TOTAL_RISK);
    double z = sprof_critical_value(TOTAL_RISK, 0);
    double mean[SPROF_SIDES];
    double margin = 0;
    for (int side = 0; side < SPROF_SIDES; side++) {
        double runs = (double)experiment->runs[side];
        mean[side] = costs[side].sum / runs;
        margin += fmax(between_runs, z * z * costs[side].variance / runs) / runs;
    }
    double difference = mean[SPROF_AFTER] - mean[SPROF_BEFORE];
    return difference * difference > margin ? difference : 0;
}
