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
    WEIGHT = 1000000
};

struct scenario {
    size_t runs[SPROF_SIDES];
    double machine_noise; /* moves all rows of a run together */
    double row_noise;
    double second_row_factor;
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

/* The rows' costs fall off from a third of the total to a fraction of a sample. */
static void simulate(const struct scenario *scenario, uint64_t *seed, struct sprof_change *changes)
{
    struct sprof_experiment experiment = {.runs = {scenario->runs[0], scenario->runs[1]}};
    struct sprof_runs_cost rows[ROWS][SPROF_SIDES] = {0};
    for (int side = 0; side < SPROF_SIDES; side++) {
        for (size_t run = 0; run < scenario->runs[side]; run++) {
            double speed = scenario->machine_noise * normal(seed);
            double total = 0;
            for (int i = 0; i < ROWS; i++) {
                double mean = SAMPLES_A_RUN * 0.3 * pow(0.7, i) *
                              exp(speed + scenario->row_noise * normal(seed));
                double samples =
                    poisson(seed, side == SPROF_AFTER && i == 1 ? mean * scenario->second_row_factor
                                                                : mean);
                sprof_runs_cost_add(&rows[i][side], samples * WEIGHT, samples);
                total += samples;
            }
            sprof_runs_cost_add(&experiment.total[side], total * WEIGHT, total);
        }
    }
    for (int i = 0; i < ROWS; i++)
        changes[i] = sprof_judge_row(&experiment, rows[i],
                                     experiment.total[0].sum + experiment.total[1].sum);
    changes[ROWS] = sprof_judge_total(&experiment);
}

static const struct scenario identical[] = {{{1, 1}, 0, 0, 1},
                                            {{2, 2}, 0.05, 0.05, 1},
                                            {{5, 5}, 0.05, 0.10, 1},
                                            {{1, 6}, 0.02, 0.20, 1},
                                            {{10, 10}, 0, 0.10, 1}};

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
    printf("%zu and %zu runs: %d false of %d\n", identical[_i].runs[0], identical[_i].runs[1],
           false_alarms, COMPARISONS);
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
        simulate(&(struct scenario){{5, 5}, 0.02, 0.02, 1.3}, &seed, changes);
        called += changes[1].verdict == SPROF_MORE;
        covered += changes[1].low_percent < 30 && changes[1].high_percent > 30;
    }
    ck_assert_int_ge(called, COMPARISONS * 95 / 100);
    ck_assert_int_ge(covered, COMPARISONS * 99 / 100);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, critical_values_match_the_tables);
    tcase_add_loop_test(tests, identical_runs_get_a_verdict_in_at_most_1_percent_of_comparisons, 0,
                        sizeof(identical) / sizeof(*identical));
    tcase_add_test(tests, a_real_change_is_called_and_lies_in_its_interval);
}
