#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "e2e/recorded.h"
#include "harness/suite.h"
#include "step/arch.h"
#include "support/clock.h"

#define ODDS (WORKLOAD("odds"))
#define STEP "record", "-q", "--branches", "step"

enum {
    ENOUGH_OBSERVATIONS = 300,
    STEPPED = 1 /* the event's index, after one named with -e */
};

struct odds {
    double hits;
    double misses;
};

static bool is_in(const json_t *row, const char *end, const char *function)
{
    const char *name = json_string_value(json_object_get(json_object_get(row, end), "function"));
    return name && strcmp(name, function) == 0;
}

static void add_rows(const json_t *report, struct odds *branch, struct odds *call)
{
    size_t i;
    json_t *row;
    json_array_foreach(json_object_get(report, "rows"), i, row)
    {
        ck_assert(json_is_null(json_object_get(row, "mispredicted")));
        if (is_in(row, "from", "one_in_four") && is_in(row, "to", "one_in_four")) {
            branch->hits += number_at(row, "taken");
            branch->misses += number_at(row, "not_taken");
        }
        call->hits += is_in(row, "to", "seldom") ? number_at(row, "taken") : 0;
        call->misses += is_in(row, "to", "often") ? number_at(row, "taken") : 0;
    }
}

static void assert_one_in_four(struct odds odds)
{
    double count = odds.hits + odds.misses;
    ck_assert_double_ge(count, 0.8 * ENOUGH_OBSERVATIONS);
    ck_assert_double_eq_tol(odds.hits / count, 0.25, 4.5 * sqrt(0.25 * 0.75 / count));
}

/* A busy machine gives fewer bursts a run, so it takes more runs. */
START_TEST(odds_are_measured_and_the_output_is_unchanged)
{
    const char *expected = run_ok(ARGV(ODDS, "40")).out;
    struct odds branch = {0};
    struct odds call = {0};
    for (int run = 0; run < 20 && call.hits + call.misses < ENOUGH_OBSERVATIONS; run++) {
        ck_assert_str_eq(run_ok(SPROF(STEP, "--step-share", "75%", ODDS, "40")).out, expected);
        add_rows(run_json(SPROF("report", "--by", "branch", "--format", "json")), &branch, &call);
    }
    assert_one_in_four(branch);
    assert_one_in_four(call);
}

START_TEST(bursts_are_samples_that_no_other_event_counts)
{
    run_ok(SPROF(STEP, "--step-share", "90", "-e", "cpu-clock", "-F", "4000", ODDS, "30"));
    const struct recorded *recorded = read_recorded("sprof.data");
    ck_assert_str_eq(recorded->run.events[STEPPED].name, "stepped");
    ck_assert(recorded->run.events[STEPPED].flags & SPROF_EVENT_IS_STEPPED);
    ck_assert_uint_gt(event_samples(recorded, STEPPED), 0);
    ck_assert_uint_eq(recorded->run.tallies[SPROF_RUN_LOST].value, 0);

    /* The workload stays in user mode, whereas a step is nearly all kernel time. */
    double sampled_ms = thread_ms(recorded, "odds");
    ck_assert_double_lt(module_ms(recorded, "[kernel]"), 0.05 * sampled_ms + stolen_ms());
    assert_about_ms(tally_ms(recorded, SPROF_RUN_CPU_NS), sampled_ms);

    json_t *report = run_json(SPROF("report", "--by", "function", "--format", "json"));
    ck_assert_double_gt(number_at(row_with(report, "function", "main"), "total/stepped/percent"),
                        80);
    double weight_ms =
        number_at(row_with(report, "function", "_start"), "total/stepped/count") / SPROF_NS_PER_MS;
    ck_assert_double_le(weight_ms, 1.2 * sampled_ms + 20);
}

/* At 1%, a burst of some hundred steps earns a pause far above 30 ms. */
START_TEST(a_smaller_share_makes_fewer_bursts)
{
    run_ok(SPROF(STEP, "--step-share", "1", "-e", "cpu-clock", ODDS, "30"));
    const struct recorded *recorded = read_recorded("sprof.data");
    double run_ms = tally_ms(recorded, SPROF_RUN_END_NS) - tally_ms(recorded, SPROF_RUN_START_NS);
    ck_assert_uint_gt(event_samples(recorded, STEPPED), 0);
    ck_assert_double_le(event_samples(recorded, STEPPED), 2 + run_ms / 30);
}

static void assert_refused(const char *const argv[], const char *reason)
{
    struct outcome outcome = run_program(argv);
    ck_assert_int_eq(outcome.status, 2);
    assert_contains(outcome.err, reason);
}

START_TEST(what_cannot_be_stepped_is_refused)
{
    char self[16];
    snprintf(self, sizeof(self), "%d", getpid());
    assert_refused(SPROF(STEP, "-p", self), "takes the target with it");
    assert_refused(SPROF(STEP, "-t", self), "takes the target with it");
    assert_refused(SPROF(STEP, "-j", "any_call", "true"), "need the LBR");
    assert_refused(SPROF(STEP, "-b", "true"), "needs the LBR");
    assert_refused(SPROF("record", "-b", "--branches", "step", "true"), "needs the LBR");
    assert_refused(SPROF(STEP, "--step-share", "0", "true"), "from 1 to 90");
    assert_refused(SPROF(STEP, "--step-share", "5x", "true"), "from 1 to 90");
    assert_refused(SPROF("record", "--step-share", "5", "true"), "is for --branches step");
    assert_contains(run_ok(SPROF("record", "--branches", "step", "true")).err,
                    "nothing was stepped");
}

START_TEST(other_architectures_are_refused_by_name)
{
    assert_refused(SPROF(STEP, "true"), sprof_step_unsupported_arch);
}

void add_tests(TCase *tests)
{
    if (sprof_step_unsupported_arch) {
        tcase_add_test(tests, other_architectures_are_refused_by_name);
        return;
    }
    tcase_add_checked_fixture(tests, start_counting_stolen_time, NULL);
    tcase_add_test(tests, odds_are_measured_and_the_output_is_unchanged);
    tcase_add_test(tests, bursts_are_samples_that_no_other_event_counts);
    tcase_add_test(tests, a_smaller_share_makes_fewer_bursts);
    tcase_add_test(tests, what_cannot_be_stepped_is_refused);
}
