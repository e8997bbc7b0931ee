#include <math.h>
#include <stdbool.h>
#include <stdio.h>

#include "diff/statistics.h"
#include "harness/random.h"
#include "harness/suite.h"

START_TEST(critical_values_match_the_tables)
{
    ck_assert_double_eq_tol(sprof_critical_value(0.05, 0), 1.960, 0.001);
    ck_assert_double_eq_tol(sprof_critical_value(0.05, 1), 12.706, 0.001);
    ck_assert_double_eq_tol(sprof_critical_value(0.01, 4), 4.604, 0.001);
    ck_assert_double_eq_tol(sprof_critical_value(0.001, 9), 4.781, 0.001);
}

enum {
    ROWS = 30,
    SAMPLES_A_RUN = 4000,
    LEAST_BURST = 8,
    MOST_BURST = 30,
    WEIGHT = 1000000
};

enum sampler {
    STEADY,
    UNEQUAL,  /* the mean squared weight is 11 times the squared mean, as for misses at a frequency
               */
    PHASES,   /* in bursts, each of which sees one row */
    REQUESTS, /* in bursts, whose samples each see any row */
    MIXED,    /* in bursts; the even rows are phases */
};

struct scenario {
    size_t runs[SPROF_SIDES];
    double machine_noise; /* moves all rows of a run together */
    double row_noise;
    double second_row_factor;
    enum sampler samplers[SPROF_SIDES];
};

static double uniform(uint64_t *seed)
{
    return ((double)(next_random(seed) >> 11) + 0.5) * 0x1p-53;
}

static double normal(uint64_t *seed)
{
    double radius = sqrt(-2 * log(uniform(seed)));
    return radius * cos(2 * M_PI * uniform(seed));
}

static double poisson(uint64_t *seed, double mean)
{
    if (mean > 50)
        return round(mean + sqrt(mean) * normal(seed));
    int count = 0;
    for (double elapsed = -log(uniform(seed)); elapsed < mean; count++)
        elapsed -= log(uniform(seed));
    return count;
}

struct run {
    double count[ROWS + 1]; /* the last is the total */
    double variance[ROWS + 1];
    double squared_weights;
};

static void add_lump(struct run *run, int row, double weight)
{
    run->count[row] += weight;
    run->variance[row] += weight * weight;
}

static void sample_steadily(struct run *run, const double *means, uint64_t *seed)
{
    for (int i = 0; i < ROWS; i++) {
        run->count[i] = run->variance[i] = poisson(seed, means[i]);
        run->count[ROWS] += run->count[i];
    }
    run->variance[ROWS] = run->squared_weights = run->count[ROWS];
}

static void sample_unequally(struct run *run, const double *means, uint64_t *seed)
{
    const double log_variance = log(11);
    for (int i = 0; i < ROWS; i++) {
        for (int left = (int)poisson(seed, means[i]); left > 0; left--) {
            double weight = exp(sqrt(log_variance) * normal(seed) - log_variance / 2);
            add_lump(run, i, weight);
            add_lump(run, ROWS, weight);
        }
    }
    run->squared_weights = run->variance[ROWS];
}

static int draw_row(const double *means, double all, uint64_t *seed)
{
    int row = 0;
    double left = all * uniform(seed) - means[0];
    while (left > 0 && row < ROWS - 1)
        left -= means[++row];
    return row;
}

static bool is_phase(enum sampler sampler, int row)
{
    return sampler == PHASES || (sampler == MIXED && row % 2 == 0);
}

static void sample_in_bursts(struct run *run, const double *means, enum sampler sampler,
                             uint64_t *seed)
{
    double all = 0;
    for (int i = 0; i < ROWS; i++)
        all += means[i];
    for (int left = (int)poisson(seed, all / ((LEAST_BURST + MOST_BURST) / 2.0)); left > 0;
         left--) {
        int size = LEAST_BURST + (int)(next_random(seed) % (MOST_BURST - LEAST_BURST + 1));
        int first = draw_row(means, all, seed);
        double in_burst[ROWS] = {0};
        in_burst[first] = is_phase(sampler, first) ? size : 1;
        for (int taken = (int)in_burst[first]; taken < size;) {
            int row = draw_row(means, all, seed);
            in_burst[row] += !is_phase(sampler, row);
            taken += !is_phase(sampler, row);
        }
        for (int i = 0; i < ROWS; i++)
            add_lump(run, i, in_burst[i]);
        add_lump(run, ROWS, size);
    }
    run->squared_weights = run->count[ROWS];
}

/* The rows' costs fall off from a third of the total to a fraction of a sample. */
static struct run simulate_run(const struct scenario *scenario, int side, uint64_t *seed)
{
    double speed = scenario->machine_noise * normal(seed);
    double means[ROWS];
    for (int i = 0; i < ROWS; i++)
        means[i] =
            SAMPLES_A_RUN * 0.3 * pow(0.7, i) * exp(speed + scenario->row_noise * normal(seed));
    means[1] *= side == SPROF_AFTER ? scenario->second_row_factor : 1;
    struct run run = {0};
    if (scenario->samplers[side] == STEADY)
        sample_steadily(&run, means, seed);
    else if (scenario->samplers[side] == UNEQUAL)
        sample_unequally(&run, means, seed);
    else
        sample_in_bursts(&run, means, scenario->samplers[side], seed);
    return run;
}

static void simulate(const struct scenario *scenario, uint64_t *seed, struct sprof_change *changes)
{
    struct sprof_experiment experiment = {.runs = {scenario->runs[0], scenario->runs[1]}};
    struct sprof_runs_cost rows[ROWS][SPROF_SIDES] = {0};
    for (int side = 0; side < SPROF_SIDES; side++) {
        for (size_t left = scenario->runs[side]; left > 0; left--) {
            struct run run = simulate_run(scenario, side, seed);
            for (int i = 0; i <= ROWS; i++)
                sprof_runs_cost_add(i < ROWS ? &rows[i][side] : &experiment.total[side],
                                    run.count[i] * WEIGHT, run.variance[i] * WEIGHT * WEIGHT);
            experiment.squared_weights[side] += run.squared_weights * WEIGHT * WEIGHT;
        }
    }
    for (int i = 0; i < ROWS; i++)
        changes[i] = sprof_judge_row(&experiment, rows[i],
                                     experiment.total[0].sum + experiment.total[1].sum);
    changes[ROWS] = sprof_judge_total(&experiment);
}

static const struct scenario identical[] = {
    {{1, 1}, 0, 0, 1, {STEADY, STEADY}},       {{2, 2}, 0.05, 0.05, 1, {STEADY, STEADY}},
    {{5, 5}, 0.05, 0.10, 1, {STEADY, STEADY}}, {{1, 6}, 0.02, 0.20, 1, {STEADY, STEADY}},
    {{10, 10}, 0, 0.10, 1, {STEADY, STEADY}},  {{1, 1}, 0, 0, 1, {UNEQUAL, UNEQUAL}},
    {{1, 1}, 0, 0, 1, {PHASES, PHASES}},       {{1, 1}, 0, 0, 1, {REQUESTS, REQUESTS}},
    {{1, 1}, 0, 0, 1, {MIXED, MIXED}},         {{1, 1}, 0, 0, 1, {STEADY, PHASES}},
    {{5, 5}, 0.05, 0.10, 1, {PHASES, PHASES}},
};

START_TEST(identical_runs_get_a_verdict_in_at_most_1_percent_of_comparisons)
{
    enum {
        COMPARISONS = 2000
    };
    uint64_t seed = _i;
    int false_alarms = 0;
    bool intervals_agree = true;
    for (int i = 0; i < COMPARISONS; i++) {
        struct sprof_change changes[ROWS + 1];
        simulate(&identical[_i], &seed, changes);
        bool alarm = false;
        for (int row = 0; row <= ROWS; row++) {
            bool has_verdict = changes[row].verdict != SPROF_NOISE;
            alarm |= has_verdict;
            intervals_agree &=
                has_verdict == (changes[row].low_percent > 0 || changes[row].high_percent < 0);
        }
        false_alarms += alarm;
    }
    printf("design %d, %zu and %zu runs: %d false of %d\n", _i, identical[_i].runs[0],
           identical[_i].runs[1], false_alarms, COMPARISONS);
    ck_assert_int_le(false_alarms, COMPARISONS / 100);
    ck_assert(intervals_agree);
}

START_TEST(a_real_change_is_called_and_lies_in_its_interval)
{
    enum {
        COMPARISONS = 200
    };
    uint64_t seed = 1;
    int called = 0;
    int covered = 0;
    for (int i = 0; i < COMPARISONS; i++) {
        struct sprof_change changes[ROWS + 1];
        simulate(&(struct scenario){{5, 5}, 0.02, 0.02, 1.3, {STEADY, STEADY}}, &seed, changes);
        called += changes[1].verdict == SPROF_MORE;
        covered += changes[1].low_percent < 30 && changes[1].high_percent > 30;
    }
    ck_assert_int_ge(called, COMPARISONS * 95 / 100);
    ck_assert_int_ge(covered, COMPARISONS * 99 / 100);
}

START_TEST(short_requests_keep_most_of_their_power_in_bursts)
{
    enum {
        COMPARISONS = 200
    };
    uint64_t seed = 1;
    int called = 0;
    for (int i = 0; i < COMPARISONS; i++) {
        struct sprof_change changes[ROWS + 1];
        simulate(&(struct scenario){{1, 1}, 0, 0, 1.8, {REQUESTS, REQUESTS}}, &seed, changes);
        called += changes[1].verdict == SPROF_MORE;
    }
    printf("%d called of %d\n", called, COMPARISONS);
    ck_assert_int_ge(called, COMPARISONS * 90 / 100);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, critical_values_match_the_tables);
    tcase_add_loop_test(tests, identical_runs_get_a_verdict_in_at_most_1_percent_of_comparisons, 0,
                        sizeof(identical) / sizeof(*identical));
    tcase_add_test(tests, short_requests_keep_most_of_their_power_in_bursts);
    tcase_add_test(tests, a_real_change_is_called_and_lies_in_its_interval);
}
