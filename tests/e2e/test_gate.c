/* diff --fail-above on real recordings. */
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "e2e/built.h"
#include "e2e/gated.h"
#include "e2e/recorded_users.h"

#define CHORES (WORKLOAD("chores"))
#define RECORD(path, ...) SPROF("record", "-e", "cpu-clock", "-o", path, __VA_ARGS__)

static json_t *summary_of(const char *const argv[])
{
    return json_object_get(keep(json_loads(run_program(argv).out, 0, NULL)), "summary");
}

static const char *text_in(const json_t *json, const char *object, const char *field)
{
    return json_string_value(json_object_get(json_object_get(json, object), field));
}

static void assert_ending(const char *path, const char *kind, const char *words)
{
    ck_assert_pstr_eq(
        text_in(summary_of(SPROF("report", "--format", "json", path)), "ending", "kind"), kind);
    assert_contains(run_ok(SPROF("report", path)).out, words);
    assert_contains(run_ok(SPROF("diff", path, path)).out, words);
}

START_TEST(a_crash_is_no_improvement)
{
    run_ok(RECORD("whole", CHORES, "parse=200"));
    ck_assert_int_eq(run_program(RECORD("crashed", CHORES, "parse=50", "signal=11")).status, 139);
    assert_ending("whole", "exit", "the command exited with status 0");
    assert_ending("crashed", "signal", "the command died of SIGSEGV");
    assert_gate(GATE("whole", "crashed"), CANNOT_JUDGE, "in crashed the command died of SIGSEGV");
    assert_gate(TOTAL_GATE("crashed", "whole"), CANNOT_JUDGE, "SIGSEGV");
    assert_gate(GATE("crashed", "crashed"), CANNOT_JUDGE, "SIGSEGV");
    assert_gate(GATE("--before", "whole", "--after", "whole", "crashed"), CANNOT_JUDGE, "SIGSEGV");

    json_t *summary = summary_of(GATE("--format", "json", "whole", "crashed"));
    ck_assert_pstr_eq(text_in(summary, "gate", "outcome"), "cannot-judge");
    ck_assert_double_eq(number_at(summary, "before/ending/status"), 0);
    ck_assert_double_eq(number_at(summary, "after/ending/signal"), SIGSEGV);
    ck_assert_double_ge(number_at(summary, "before/cpu_time_s"), 0.19);
    ck_assert_double_ge(number_at(summary, "before/duration_s"), 0.2);
    summary = summary_of(SPROF("report", "--format", "json", "whole", "crashed"));
    ck_assert_pstr_eq(text_in(summary, "ending", "kind"), "mixed");
}

START_TEST(exit_statuses_must_agree)
{
    run_ok(RECORD("good", CHORES, "parse=100"));
    run_program(RECORD("bad", CHORES, "parse=100", "exit=2"));
    run_program(RECORD("bad too", CHORES, "parse=100", "exit=2"));
    assert_gate(GATE("good", "bad"), CANNOT_JUDGE, "in bad the command exited with status 2");
    assert_gate(GATE("bad", "bad too"), PASSES, "");
}

START_TEST(a_command_that_outlasts_the_duration_is_not_judged)
{
    run_ok(RECORD("quick", "--duration", "100ms", CHORES, "parse=300"));
    run_ok(RECORD("slow", "--duration", "100ms", CHORES, "parse=600"));
    assert_ending("slow", "unfinished-at-duration", "the command was still running at --duration");
    assert_gate(GATE("quick", "slow"), CANNOT_JUDGE, "still running at --duration");
    run_ok(RECORD("in time", "--duration", "1m", CHORES, "parse=50"));
    assert_ending("in time", "exit", "status 0");
    run_ok(RECORD("handed on", "--duration", "300ms", "sh", "-c", "\"$0\" parse=600 &", CHORES));
    assert_ending("handed on", "unfinished-at-duration", "still running");
}

static void lead_a_group(void)
{
    setpgid(0, 0);
}

/* A terminal signals the command too, which may then end first, and with status 0. */
START_TEST(an_interrupted_command_is_not_judged)
{
    struct child sprof =
        start_program(RECORD("stopped", CHORES, "parse=50", "await=2"), lead_a_group);
    await_output(&sprof, "ready");
    kill(_i ? -sprof.pid : sprof.pid, SIGINT);
    finish_program(&sprof);
    assert_ending("stopped", "unfinished-at-interrupt", "still running when sprof was interrupted");
    assert_gate(GATE("stopped", "stopped"), CANNOT_JUDGE, "interrupted");
}

START_TEST(the_last_rotated_file_says_how_the_command_ended)
{
    const char *script = "\"$0\" parse=250; " AWAIT_FILES("part.*Z", 2) "; exit 7";
    run_program(RECORD("part", "--rotate", "100ms", "sh", "-c", script, CHORES));
    const char *first = "set -- part.*Z; \"$0\" report $1";
    assert_contains(run_ok(ARGV("sh", "-c", first, SPROF_PROGRAM)).out, "went on in the next file");
    assert_contains(run_ok(ARGV("sh", "-c", "\"$0\" report part.*Z", SPROF_PROGRAM)).out,
                    "exited with status 7");
}

/* The target does its work within the window, however busy the machine is, or the test fails. */
static void record_window(const char *path, const char *duration, const char *work)
{
    struct child target = start_target(ARGV(CHORES, "await=10", work, "await=12"));
    struct child sprof = start_recording(
        RECORD("sprof.data", "--duration", duration, "-p", id_text(target.pid)), NULL);
    kill(target.pid, SIGUSR1);
    finish_recording(&sprof);
    kill(target.pid, SIGKILL);
    finish_program(&target);
    ck_assert_int_eq(rename("sprof.data", path), 0);
}

START_TEST(attached_windows_of_one_length_are_judged)
{
    record_window("a", "1s", "parse=50");
    record_window("same", "1s", "parse=50");
    record_window("slower", "1s", "parse=200");
    record_window("shorter", "400ms", "parse=50");
    assert_ending("a", "duration", "sampling stopped at --duration");
    assert_gate(GATE("a", "same"), PASSES, "");
    assert_gate(GATE("--no-inline", "a", "slower"), REGRESSES, "parse rose");
    assert_gate(GATE("a", "shorter"), CANNOT_JUDGE, "give both one --duration");

    struct child target = start_target(ARGV(CHORES, "await=10", "parse=20"));
    struct child sprof =
        start_recording(RECORD("sprof.data", "--duration", "1m", "-p", id_text(target.pid)), NULL);
    run_target(&target);
    finish_recording(&sprof);
    assert_gate(GATE("a", "sprof.data"), CANNOT_JUDGE, "in sprof.data the target ended");
}

static void cut_to(const char *path, off_t percent)
{
    struct stat file;
    ck_assert_int_eq(stat(path, &file), 0);
    ck_assert_int_eq(truncate(path, file.st_size * percent / 100), 0);
}

START_TEST(a_cut_file_of_a_slower_run_is_not_judged)
{
    run_ok(RECORD("a", CHORES, "parse=1100"));
    run_ok(RECORD("b", CHORES, "parse=1600"));
    assert_gate(GATE("a", "b"), REGRESSES, "the total rose");
    cut_to("b", 99);
    run_ok(SPROF("diff", "a", "b"));
    assert_gate(GATE("a", "b"), CANNOT_JUDGE, "b is incomplete or damaged");
    cut_to("b", 1);
    assert_gate(GATE("a", "b"), CANNOT_JUDGE, "cut short");
    assert_gate(GATE("a", "absent"), CANNOT_JUDGE, "absent");
}

START_TEST(a_cut_perf_data_is_not_judged)
{
    run_ok(ARGV("perf", "record", "-q", "-N", "-e", "cpu-clock:u", "-o", "a", CHORES, "parse=300"));
    run_ok(ARGV("cp", "a", "b"));
    assert_gate(GATE("a", "b"), PASSES, "");
    cut_to("b", 20);
    assert_gate(GATE("a", "b"), CANNOT_JUDGE, "b is incomplete or damaged");
}

START_TEST(a_run_with_lost_samples_is_not_judged)
{
    refuse_bpf();
    run_ok(RECORD("a", CHORES, "parse=300"));
    /* The command holds up its recorder until the rings have overflowed. */
    run_ok(RECORD("b", "-c", "200000", "sh", "-c",
                  "kill -STOP $PPID; \"$0\" parse=600; kill -CONT $PPID", CHORES));
    assert_gate(GATE("a", "b"), CANNOT_JUDGE, "b lost ");
}

/* A fixed period on each thread is longer than those threads live. */
START_TEST(time_in_threads_without_samples_does_not_pass)
{
    run_ok(RECORD("a", "--scope", "thread", "-c", "2000000", CHORES, "parse=400"));
    run_ok(RECORD("b", "--scope", "thread", "-c", "2000000", CHORES, "parse=400", "threads=400"));
    assert_gate(GATE("a", "b"), CANNOT_JUDGE, "what got no samples rose");
    assert_gate(TOTAL_GATE("a", "b"), CANNOT_JUDGE, "own CPU time");
    assert_gate(GATE("b", "a"), PASSES, "");
}

START_TEST(an_ordinary_user_has_a_gate_too)
{
    choose_user(0);
    run_as_user_ok(RECORD("a", CHORES, "parse=250", "kernel=150"));
    run_as_user_ok(RECORD("same", CHORES, "parse=250", "kernel=150"));
    run_as_user_ok(RECORD("slower", CHORES, "parse=500", "kernel=300"));
    run_as_user_ok(RECORD("moved", CHORES, "parse=50", "kernel=350"));
    assert_gate(GATE("a", "same"), PASSES, "");
    assert_gate(GATE("--no-inline", "a", "slower"), REGRESSES, "parse rose");
    if (read_recorded("a")->run.events[0].flags & SPROF_EVENT_NO_KERNEL)
        assert_gate(GATE("a", "moved"), CANNOT_JUDGE, "what got no samples rose");
    else
        assert_gate(GATE("a", "moved"), REGRESSES, "rose");
    assert_gate(TOTAL_GATE("a", "moved"), PASSES, "");
}

START_TEST(a_rename_is_no_regression_and_hides_none)
{
    run_ok(RECORD("a", CHORES, "parse=150", "sort=300"));
    run_ok(RECORD("renamed", CHORES, "decode=150", "sort=250"));
    run_ok(RECORD("slower", CHORES, "decode=350", "sort=100"));
    run_ok(RECORD("other", CHORES, "decode=10", "sort=440"));
    static const char *const orders[] = {"self", "total"};
    for (size_t i = 0; i < SPROF_COUNT_OF(orders); i++) {
        assert_gate(GATE("--no-inline", "--order", orders[i], "a", "renamed"), PASSES, "");
        assert_gate(GATE("--no-inline", "--order", orders[i], "a", "slower"), REGRESSES,
                    ", in place of parse, rose by");
        assert_gate(GATE("--no-inline", "--order", orders[i], "a", "other"), REGRESSES,
                    "regression: sort rose by");
    }
    assert_gate(TOTAL_GATE("--no-inline", "a", "slower"), PASSES, "");
}

static void record_script(const char *path, const char *comment, int parse_ms, int sort_ms)
{
    char script[1024];
    snprintf(
        script, sizeof(script),
        "%sfunction parse(x) { for (let i = 0; i < 1e5; i++) x = x * 3 + i | 0; return x; }\n"
        "function sort(x) { for (let i = 0; i < 1e5; i++) x = x * 5 + i | 0; return x; }\n"
        "const ms = () => { const t = process.cpuUsage(); return (t.user + t.system) / 1e3; };\n"
        "let x = 1;\n"
        "for (const [run, time] of [[parse, %d], [sort, %d]])\n"
        "    for (const end = ms() + time; ms() < end;) x = run(x);\n"
        "console.log(process.pid);\n",
        comment, parse_ms, sort_ms);
    put_text_file("app.js", script);
    const char *pid =
        run_ok(RECORD(path, "node", "--perf-basic-prof", "--no-turbo-inlining", "app.js")).out;
    char map[64];
    snprintf(map, sizeof(map), "/tmp/perf-%ld.map", strtol(pid, NULL, 10));
    unlink(map);
}

START_TEST(a_comment_in_javascript_is_no_regression_and_hides_none)
{
    record_script("a", "", 150, 350);
    record_script("commented", "// a comment\n", 150, 300);
    record_script("slower", "// a comment\n", 350, 150);
    json_t *diff = run_json(GATE("--format", "json", "a", "commented"));
    const json_t *parse = row_with(diff, "function", "JS:parse app.js");
    ck_assert_pstr_eq(json_string_value(json_object_get(parse, "verdict")), "noise");
    ck_assert_double_ge(number_at(parse, "before"), 100e6);
    assert_gate(GATE("a", "slower"), REGRESSES, "JS:parse app.js rose");
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_crash_is_no_improvement);
    tcase_add_test(tests, exit_statuses_must_agree);
    tcase_add_test(tests, a_command_that_outlasts_the_duration_is_not_judged);
    tcase_add_loop_test(tests, an_interrupted_command_is_not_judged, 0, 2);
    tcase_add_test(tests, the_last_rotated_file_says_how_the_command_ended);
    tcase_add_test(tests, attached_windows_of_one_length_are_judged);
    tcase_add_test(tests, a_cut_file_of_a_slower_run_is_not_judged);
    tcase_add_test(tests, a_cut_perf_data_is_not_judged);
    tcase_add_test(tests, a_run_with_lost_samples_is_not_judged);
    tcase_add_test(tests, time_in_threads_without_samples_does_not_pass);
    tcase_add_test(tests, an_ordinary_user_has_a_gate_too);
    tcase_add_test(tests, a_rename_is_no_regression_and_hides_none);
    tcase_add_test(tests, a_comment_in_javascript_is_no_regression_and_hides_none);
}
