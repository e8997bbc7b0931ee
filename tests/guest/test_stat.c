/* sprof stat on hardware counters, against a workload whose counts are known. */
#include <sys/stat.h>

#include "e2e/recorded_counts.h"
#include "guest/guest.h"

static void assert_split_counts(const json_t *stat)
{
    ck_assert_double_eq_tol(count_of(stat, "instructions"), SPLIT_INSTRUCTIONS,
                            START_UP_CYCLES / 2);
    ck_assert_double_eq_tol(count_of(stat, "cycles"), SPLIT_CYCLES, START_UP_CYCLES);
    ck_assert_double_eq_tol(number_at(stat, "summary/ipc"), 0.5, 1e-4);
}

START_TEST(the_default_is_right_for_an_ordinary_user)
{
    ck_assert_int_eq(chmod(".", 0777), 0);
    struct child sprof = start_program(STAT(SPLIT("functions")), become_nobody);
    json_t *stat = parse_output(finish_program(&sprof));
    assert_split_counts(stat);
    ck_assert(json_is_null(json_object_get(event_named(stat, "cache-misses"), "count")));
}

START_TEST(more_work_adds_its_instructions)
{
    const char *split = WORKLOAD("split");
    json_t *less = run_json(STAT("-e", "instructions:u", split, "functions", "10000000"));
    json_t *more = run_json(STAT("-e", "instructions:u", split, "functions", "30000000"));
    /* Start-up varies a little from run to run. */
    ck_assert_double_eq_tol(count_of(more, "instructions:u") - count_of(less, "instructions:u"),
                            2e7, 200);
}

START_TEST(runs_agree_on_the_clock)
{
    json_t *stat = run_json(STAT("-r", "2", "-e", "cycles", SPLIT("functions")));
    ck_assert_double_eq_tol(number_at(stat, "summary/ghz"), 1, 0.01);
}

/* There are six counters beside the one for cycles. */
START_TEST(a_group_keeps_its_ratio_while_it_takes_turns)
{
    const char *rivals = "{r8/name=a/,r8/name=b/,r8/name=c/,r8/name=d/,r8/name=e/,r8/name=f/}:u";
    json_t *stat =
        run_json(STAT("-e", "cycles:u,instructions:u", "-e", rivals, SPLIT("functions")));
    ck_assert_double_lt(number_at(event_named(stat, "instructions:u"), "on_counter"), 0.9);
    ck_assert_double_eq_tol(count_of(stat, "instructions:u") / SPLIT_INSTRUCTIONS, 1, 0.1);
    ck_assert_double_eq_tol(number_at(stat, "summary/ipc"), 0.5, 1e-3);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, the_default_is_right_for_an_ordinary_user);
    tcase_add_test(tests, more_work_adds_its_instructions);
    tcase_add_test(tests, runs_agree_on_the_clock);
    tcase_add_test(tests, a_group_keeps_its_ratio_while_it_takes_turns);
}
