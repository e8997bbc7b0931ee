#include "analysis/synthetic.h"

static const char *verdict_of(const json_t *diff, const char *function)
{
    const json_t *row = row_with(diff, "function", function);
    ck_assert_msg(row != NULL, "no row for %s", function);
    return json_string_value(json_object_get(row, "verdict"));
}

START_TEST(a_30_percent_change_is_called_and_its_neighbours_are_not)
{
    static const char *const programs[] = {WORKLOAD("three_steps"), WORKLOAD("three_steps_slower")};
    for (int run = 0; run < 10; run++)
        run_ok(SPROF("record", "-e", "cpu-clock", "-F", "5000", "-o",
                     (char[]){"ab"[run % 2], (char)('0' + run / 2), '\0'}, programs[run % 2]));
    json_t *diff = run_json(SPROF("diff", "--before", "a0", "a1", "a2", "a3", "a4", "--no-inline",
                                  "--after", "b0", "b1", "b2", "b3", "b4", "--format", "json"));
    ck_assert_str_eq(verdict_of(diff, "second"), "more");
    ck_assert_str_eq(verdict_of(diff, "first"), "noise");
    ck_assert_str_eq(verdict_of(diff, "third"), "noise");
    const json_t *second = row_with(diff, "function", "second");
    ck_assert(number_at(second, "interval/0") < 30 && number_at(second, "interval/1") > 30);
}

static void write_run(const char *path, const char *module, unsigned parse, unsigned sort,
                      uint64_t weight)
{
    struct synthetic *recording = synthetic_start(path);
    recording->next.weight = weight;
    char stack[64];
    snprintf(stack, sizeof(stack), "%s!main|%s!parse", module, module);
    synthetic_add(recording, stack, parse);
    snprintf(stack, sizeof(stack), "%s!main|libc.so!sort", module);
    synthetic_add(recording, stack, sort);
    synthetic_finish(recording);
}

/* The shares change for both, the rate is halved, and the program has another name. */
START_TEST(absolute_cost_is_compared)
{
    write_run("a", "old", 2000, 2000, 1000000);
    write_run("b", "new", 500, 1000, 2000000);
    json_t *diff = run_json(SPROF("diff", "a", "b", "--format", "JSON"));
    ck_assert_uint_eq(json_array_size(json_object_get(diff, "rows")), 2);
    ck_assert_str_eq(verdict_of(diff, "parse"), "less");
    ck_assert_str_eq(verdict_of(diff, "sort"), "noise");
    ck_assert_double_eq(number_at(diff, "rows/0/before"), 2e9);
    ck_assert_double_eq(number_at(diff, "rows/0/change_percent"), -50);
    ck_assert_double_eq(number_at(diff, "summary/total/change_percent"), -25);
    assert_contains(notes_in(diff), "only sampling noise");

    assert_contains(run_ok(SPROF("diff", "a", "b")).out,
                    "Total cpu-clock: 4.00 s -> 3.00 s, -25.0% (");
    assert_contains(
        run_ok(SPROF("diff", "a", "b", "--format", "csv")).out,
        "function,module,before,after,change_percent,interval.low,interval.high,verdict");
    ck_assert_str_eq(
        verdict_of(run_json(SPROF("diff", "a", "b", "--order", "total", "--format", "json")),
                   "main"),
        "less");
}

START_TEST(the_spread_between_runs_widens_the_interval)
{
    write_run("a1", "app", 1000, 1000, 1);
    write_run("a2", "app", 1400, 1000, 1);
    write_run("b1", "app", 1300, 1000, 1);
    write_run("b2", "app", 1700, 1000, 1);
    ck_assert_str_eq(verdict_of(run_json(SPROF("diff", "a1", "b1", "--format", "json")), "parse"),
                     "more");
    ck_assert_str_eq(verdict_of(run_json(SPROF("diff", "--before", "a1", "a2", "--after", "b1",
                                               "b2", "--format", "json")),
                                "parse"),
                     "noise");
}

START_TEST(a_regression_above_the_limit_fails)
{
    write_run("a", "app", 2000, 2000, 1);
    write_run("b", "app", 2400, 1600, 1);
    run_ok(SPROF("diff", "a", "b"));
    run_ok(SPROF("diff", "a", "b", "--fail-above", "11"));
    run_ok(SPROF("diff", "a", "a", "--fail-above", "0"));
    struct outcome failed = run_program(SPROF("diff", "a", "b", "--fail-above", "9%"));
    ck_assert_int_eq(failed.status, 1);
    assert_contains(failed.err, "10.0% of the total");
}

START_TEST(what_cannot_be_compared_is_refused)
{
    write_run("a", "app", 1, 1, 1);
    struct synthetic *other = synthetic_start("b");
    synthetic_event(other, "cycles", 0);
    synthetic_add(other, "main", 1);
    synthetic_finish(other);
    assert_contains(run_program(SPROF("diff", "b", "a", "--event", "cycles")).err,
                    "a: no event \"cycles\"");
    ck_assert_int_eq(run_program(SPROF("diff", "a")).status, 2);
    ck_assert_int_eq(run_program(SPROF("diff", "a", "--after", "b")).status, 2);
    ck_assert_int_eq(run_program(SPROF("diff", "--before", "a", "a", "--after", "b")).status, 2);
    ck_assert_int_eq(run_program(SPROF("diff", "a", "b", "--by", "instruction")).status, 2);
}

START_TEST(a_side_without_samples_does_not_pass_the_limit)
{
    write_run("a", "old", 2000, 2000, 1);
    write_run("b", "new", 4000, 2000, 1);
    static const char *const modules[] = {"old", "new"};
    for (size_t i = 0; i < SPROF_COUNT_OF(modules); i++) {
        run_ok(SPROF("diff", "a", "b", "--module", modules[i]));
        struct outcome gate =
            run_program(SPROF("diff", "a", "b", "--module", modules[i], "--fail-above", "5"));
        ck_assert_int_eq(gate.status, 3);
        assert_contains(gate.err, "no samples");
    }
}

START_TEST(a_side_without_samples_may_have_missed_them)
{
    write_run("a", "old", 13, 100, 1);
    write_run("b", "new", 13, 100, 1);
    json_t *diff = run_json(SPROF("diff", "a", "b", "--module", "old", "--format", "json"));
    ck_assert_str_eq(json_string_value(json_object_get(
                         json_object_get(json_object_get(diff, "summary"), "total"), "verdict")),
                     "noise");
}

START_TEST(a_renamed_program_is_one_row_in_every_view)
{
    static const char *const names[] = {"old", "new"};
    for (size_t i = 0; i < SPROF_COUNT_OF(names); i++) {
        struct synthetic *recording = synthetic_start(names[i]);
        recording->thread.name = recording->thread.process_name = names[i];
        synthetic_add(recording, i ? "new!parse" : "old!parse", 1000);
        synthetic_add(recording, i ? "libm.so!sin" : "ld.so!relocate", 1);
        synthetic_finish(recording);
    }
    static const char *const views[] = {"module", "thread", "process"};
    for (size_t i = 0; i < SPROF_COUNT_OF(views); i++) {
        json_t *diff = run_json(
            SPROF("diff", "old", "new", "--by", views[i], "--fail-above", "0", "--format", "json"));
        ck_assert_double_eq(number_at(diff, "rows/0/change_percent"), 0);
        ck_assert_uint_eq(json_array_size(json_object_get(diff, "rows")), i ? 1 : 3);
        assert_contains(notes_in(diff), "old is only before and new only after");
    }
}

START_TEST(stripping_one_side_is_no_regression)
{
    write_run("named", "app", 1000, 1000, 1);
    static const char *const stacks[] = {"app!?", "new!?"};
    for (size_t i = 0; i < SPROF_COUNT_OF(stacks); i++) {
        struct synthetic *recording = synthetic_start("stripped");
        recording->next.weight = 1;
        synthetic_add(recording, stacks[i], 1000);
        synthetic_add(recording, "libc.so!sort", 1000);
        synthetic_finish(recording);
        run_ok(SPROF("diff", "stripped", "named", "--fail-above", "0"));
        json_t *diff =
            run_json(SPROF("diff", "named", "stripped", "--fail-above", "0", "--format", "json"));
        ck_assert_str_eq(verdict_of(diff, "[whole module]"), "noise");
        ck_assert_str_eq(verdict_of(diff, "sort"), "noise");
        assert_contains(notes_in(diff), "on one side only");
    }
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_30_percent_change_is_called_and_its_neighbours_are_not);
    tcase_add_test(tests, absolute_cost_is_compared);
    tcase_add_test(tests, the_spread_between_runs_widens_the_interval);
    tcase_add_test(tests, a_regression_above_the_limit_fails);
    tcase_add_test(tests, what_cannot_be_compared_is_refused);
    tcase_add_test(tests, a_side_without_samples_does_not_pass_the_limit);
    tcase_add_test(tests, a_side_without_samples_may_have_missed_them);
    tcase_add_test(tests, a_renamed_program_is_one_row_in_every_view);
    tcase_add_test(tests, stripping_one_side_is_no_regression);
}
