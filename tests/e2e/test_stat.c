/* sprof stat, against workloads whose counts are known. */
#include <signal.h>
#include <string.h>

#include "e2e/recorded_counts.h"
#include "e2e/recorded_users.h"
#include "harness/suite.h"

/* Starting six tasks takes fewer faults than this, and they vary by less than a tenth of it. */
#define START_UP_FAULTS 400

static double faults_of(const char *pages)
{
    return count_of(parse_output(run_as_user_ok(STAT(TALLIED, "faults", pages))), "page-faults");
}

START_TEST(faults_of_threads_and_children_are_counted)
{
    choose_user(_i);
    ck_assert_double_eq_tol(faults_of("1001") - faults_of("1"), TALLIED_TASKS * 1000,
                            START_UP_FAULTS / 10.0);
}

START_TEST(switches_are_counted_for_any_user)
{
    choose_user(_i);
    json_t *stat = parse_output(run_as_user_ok(STAT(TALLIED, "naps", "50")));
    /* A busy machine adds some, and a nap can be over before it has begun. */
    ck_assert_double_ge(count_of(stat, "context-switches"), 0.95 * TALLIED_TASKS * 50);
    ck_assert_double_le(count_of(stat, "context-switches"), 2 * TALLIED_TASKS * 50);
    json_t *migrations = json_object_get(event_named(stat, "cpu-migrations"), "count");
    const char *modes =
        json_string_value(json_object_get(event_named(stat, "page-faults"), "modes"));
    ck_assert(json_is_null(migrations) == (strcmp(modes, "user") == 0));
}

START_TEST(intervals_of_an_attach_add_up)
{
    choose_user(_i);
    struct child target = start_target_as_user(ARGV(TALLIED, "faults", "1000", "wait"));
    struct child sprof = start_as_user(STAT("-I", "20", "-p", id_text(target.pid)));
    await_output(&sprof, "time_s");
    run_target(&target);
    json_t *stat = parse_output(finish_program(&sprof));
    ck_assert_double_ge(count_of(stat, "page-faults"), TALLIED_TASKS * 1000);
    ck_assert_double_le(count_of(stat, "page-faults"), TALLIED_TASKS * 1000 + START_UP_FAULTS);
    double sum = 0;
    const json_t *intervals = json_object_get(stat, "intervals");
    for (size_t i = 0; i < json_array_size(intervals); i++)
        sum += count_of(json_array_get(intervals, i), "page-faults");
    ck_assert_double_eq(sum, count_of(stat, "page-faults"));
}

/* Four of the six tasks start and end unseen by /proc. */
START_TEST(switches_of_an_attach_are_right_or_unknown)
{
    choose_user(_i);
    struct child target = start_target_as_user(ARGV(TALLIED, "naps", "50", "wait"));
    struct child sprof = start_as_user(STAT("-I", "20", "-p", id_text(target.pid)));
    await_output(&sprof, "time_s");
    run_target(&target);
    struct outcome outcome = finish_program(&sprof);
    json_t *stat = parse_output(outcome);
    if (user_is_root() ||
        !json_is_null(json_object_get(event_named(stat, "context-switches"), "count")))
        ck_assert_double_ge(count_of(stat, "context-switches"), 0.95 * TALLIED_TASKS * 50);
    else
        assert_contains(outcome.out, "cannot count context switches");
}

START_TEST(an_attach_ends_in_each_way)
{
    struct child target = start_target(ARGV(TALLIED, "faults", "1", "wait"));
    const char *pid = id_text(target.pid);
    json_t *stat = run_json(STAT("-p", pid, "--duration", "50ms"));
    ck_assert_double_ge(number_at(stat, "summary/duration_s"), 0.05);
    ck_assert_double_eq(count_of(stat, "page-faults"), 0);
    ck_assert_double_eq(count_of(run_json(STAT("-p", pid, "--", "true")), "page-faults"), 0);
    struct child sprof = start_program(SPROF("stat", "-I", "10", "-t", pid), NULL);
    await_output(&sprof, "task-clock");
    kill(sprof.pid, SIGINT);
    struct outcome outcome = finish_program(&sprof);
    ck_assert_int_eq(outcome.status, 0);
    assert_contains(outcome.err, "elapsed");
    run_target(&target);
}

START_TEST(every_run_starts_alike)
{
    const char *script = "ulimit -n; grep -E '^Sig(Blk|Ign)' /proc/self/status";
    const char *plain = run_ok(ARGV("sh", "-c", script)).out;
    struct outcome outcome = run_ok(SPROF("stat", "-r", "3", "sh", "-c", script));
    ck_assert_uint_eq(strlen(outcome.out), 3 * strlen(plain));
    ck_assert_str_eq(outcome.out + 2 * strlen(plain), plain);
    assert_contains(outcome.err, "Means of 3 runs");
}

START_TEST(a_failed_run_is_the_last)
{
    struct outcome outcome =
        run_program(STAT("-r", "5", "sh", "-c", "echo; test -e ran && exit 7; touch ran"));
    ck_assert_int_eq(outcome.status, 7);
    ck_assert_double_eq(number_at(parse_output(outcome), "summary/runs"), 1);
    assert_contains(outcome.out, "run 2 is left out");
    outcome = run_program(SPROF("stat", "sh", "-c", "kill -9 $$"));
    ck_assert_int_eq(outcome.status, 128 + SIGKILL);
    assert_contains(outcome.err, "SIGKILL");
}

static const struct {
    const char *const *argv;
    int status;
    const char *message;
} refusals[] = {
    {SPROF("stat", "./absent"), 127, "cannot run ./absent"},
    {SPROF("stat"), 2, "nothing to count"},
    {SPROF("stat", "-a", "true"), 2, "-a is for sprof record"},
    {SPROF("stat", "--depth", "3", "true"), 2, "--depth"},
    {SPROF("stat", "-e", "cylces", "true"), 2, "cycles"},
    {SPROF("stat", "-r", "2", "-I", "100", "true"), 2, "either -r or -I"},
    {SPROF("stat", "-I", "1", "true"), 2, "at least 10ms"},
    {SPROF("stat", "-o", "absent/file", "true"), 1, "absent/file"},
    {SPROF("stat", "-o", "/dev/full", "true"), 1, "/dev/full"},
};

START_TEST(bad_input_is_refused)
{
    struct outcome outcome = run_program(refusals[_i].argv);
    ck_assert_int_eq(outcome.status, refusals[_i].status);
    assert_contains(outcome.err, refusals[_i].message);
}

void add_tests(TCase *tests)
{
    add_for_each_user(tests, faults_of_threads_and_children_are_counted, 1);
    add_for_each_user(tests, switches_are_counted_for_any_user, 1);
    add_for_each_user(tests, intervals_of_an_attach_add_up, 1);
    add_for_each_user(tests, switches_of_an_attach_are_right_or_unknown, 1);
    tcase_add_test(tests, an_attach_ends_in_each_way);
    tcase_add_test(tests, every_run_starts_alike);
    tcase_add_test(tests, a_failed_run_is_the_last);
    tcase_add_loop_test(tests, bad_input_is_refused, 0, SPROF_COUNT_OF(refusals));
}
