/* Which processes a recording follows, and for how long. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include "e2e/recorded_loads.h"
#include "e2e/recorded_parts.h"
#include "harness/files.h"

#define PREFORK (WORKLOAD("prefork"))

static double length_ms(const struct recorded *recorded)
{
    return tally_ms(recorded, SPROF_RUN_END_NS) - tally_ms(recorded, SPROF_RUN_START_NS);
}

START_TEST(a_masters_running_workers_get_their_shares)
{
    choose_user(_i);
    struct child master = start_target_as_user(ARGV(PREFORK, load_ms(2000)));
    struct child sprof = start_recording_as_user(SPROF("record", "-p", id_text(master.pid)));
    json_t *parts = run_parts(&master);
    const struct recorded *recorded = finish_recording(&sprof);
    assert_parts("prefork", parts, LONG_PARTS);
    assert_about_ms(tally_ms(recorded, SPROF_RUN_CPU_NS), parts_total_ms(parts));
    ck_assert_double_ge(whole_stack_share(recorded), 0.98);
}
END_TEST

START_TEST(no_children_leaves_the_running_workers_out)
{
    choose_user(_i);
    struct child master = start_target_as_user(ARGV(PREFORK, load_ms(1000)));
    struct child sprof =
        start_recording_as_user(SPROF("record", "--no-children", "-p", id_text(master.pid)));
    run_parts(&master);
    finish_recording(&sprof);
    const json_t *report = report_by_function();
    ck_assert_double_gt(total_in(report, "in_master", "samples"), 0);
    ck_assert_double_eq(total_in(report, "in_child", "samples"), 0);
    ck_assert_double_eq(total_in(report, "in_grandchild", "samples"), 0);
    ck_assert_double_eq(total_in(report, "in_passing_worker", "samples"), 0);
}
END_TEST

START_TEST(a_listed_pid_that_has_ended_is_a_notice)
{
    bool is_reaped = choose_user(_i) == 1;
    struct child target = start_target_as_user(ARGV(RHYTHMS, "steady", load_ms(200), "wait"));
    struct child ended = start_as_user(ARGV("true"));
    siginfo_t how;
    ck_assert_int_eq(waitid(P_PID, ended.pid, &how, WEXITED | (is_reaped ? 0 : WNOWAIT)), 0);

    char pids[32];
    snprintf(pids, sizeof(pids), "%d,%d", ended.pid, target.pid);
    struct child sprof = start_recording_as_user(SPROF("record", "-p", pids));
    json_t *parts = run_parts(&target);
    struct outcome outcome = finish_program(&sprof);
    ck_assert_msg(outcome.status == 0, "%s", outcome.err);
    assert_contains(outcome.err, id_text(ended.pid));
    assert_parts("steady", parts, LONG_PARTS);
}
END_TEST

START_TEST(a_command_after_a_pid_only_sets_the_length)
{
    choose_user(_i);
    struct child target = start_target_as_user(ARGV(RHYTHMS, "steady", "60000", "wait"));
    kill(target.pid, SIGUSR1);
    /* The command works before it sleeps, so that it would have samples if it were followed. */
    run_as_user_ok(SPROF("record", "-p", id_text(target.pid), "--", "sh", "-c",
                         "\"$0\" steady 100 && sleep 1", RHYTHMS));
    kill(target.pid, SIGKILL);
    ck_assert_int_eq(finish_program(&target).status, 128 + SIGKILL);

    const struct recorded *recorded = read_recorded("sprof.data");
    ck_assert_double_ge(length_ms(recorded), 1100);
    ck_assert_uint_ge(recorded->samples.count, 100);
    for (size_t i = 0; i < recorded->samples.count; i++) {
        uint32_t thread = recorded->samples.items[i].thread;
        ck_assert_int_eq(sprof_catalog_thread(recorded->catalog, thread)->pid, target.pid);
    }
}
END_TEST

START_TEST(the_duration_holds_when_the_command_turns_into_a_daemon)
{
    choose_user(_i);
    struct outcome outcome =
        run_as_user_ok(SPROF("record", "--duration", "2500ms", RHYTHMS, "late-daemon", "200"));
    pid_t daemon_pid = atoi(file_contents("daemon.pid", NULL));
    ck_assert_int_gt(daemon_pid, 1);
    ck_assert_int_eq(kill(daemon_pid, SIGKILL), 0);
    const struct recorded *recorded = read_recorded("sprof.data");
    ck_assert_double_ge(length_ms(recorded), 2500);
    /* The daemon would stay for 20 s. */
    ck_assert_double_lt(length_ms(recorded), 10000);
    assert_parts("late-daemon", parts_printed(outcome.out), LONG_PARTS);
}
END_TEST

void add_server_tests(TCase *tests)
{
    add_for_each_user(tests, a_masters_running_workers_get_their_shares, 1);
    add_for_each_user(tests, no_children_leaves_the_running_workers_out, 1);
    add_for_each_user(tests, a_listed_pid_that_has_ended_is_a_notice, 2);
    add_for_each_user(tests, a_command_after_a_pid_only_sets_the_length, 1);
    add_for_each_user(tests, the_duration_holds_when_the_command_turns_into_a_daemon, 1);
}
