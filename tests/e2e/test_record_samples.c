/* What is sampled, against workloads whose answers are known. */
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "e2e/recorded_targets.h"
#include "harness/suite.h"
#include "support/clock.h"

#define FIRST_PLUGIN (WORKLOAD("tasks_first.so"))
#define SECOND_PLUGIN (WORKLOAD("tasks_second.so"))
#define RECORD(...) (run_ok(SPROF("record", __VA_ARGS__)), read_recorded("sprof.data"))

static void assert_split(const struct recorded *recorded)
{
    assert_about_ms(thread_ms(recorded, "heavy"), 350);
    assert_about_ms(thread_ms(recorded, "light"), 150);
    assert_about_ms(tally_ms(recorded, SPROF_RUN_CPU_NS), 500);
    ck_assert_double_gt(tally_ms(recorded, SPROF_RUN_USER_NS), 400);
    ck_assert_double_eq(tally_ms(recorded, SPROF_RUN_LOST), 0);
    ck_assert_double_ge(whole_stack_share(recorded), 0.98);
}

static struct child start_paused(const char *mode, const char *argument)
{
    struct child target = start_program(ARGV(TASKS, mode, argument), NULL);
    await_output(&target, "ready");
    return target;
}

static const struct recorded *finish_both(struct child *target, struct child *sprof)
{
    kill(target->pid, SIGUSR1);
    ck_assert_int_eq(finish_program(sprof).status, 0);
    ck_assert_int_eq(finish_program(target).status, 0);
    return read_recorded("sprof.data");
}

START_TEST(launched_threads_get_their_shares)
{
    const struct recorded *recorded = RECORD("-e", "cpu-clock", TASKS, "split");
    assert_split(recorded);
    ck_assert_str_eq(sprof_run_property(&recorded->run, SPROF_PROPERTY_COMMAND),
                     WORKLOAD("tasks") " split");
    const struct sprof_tally *tallies = recorded->run.tallies;
    const struct sprof_sample *samples = recorded->samples.items;
    ck_assert_uint_le(tallies[SPROF_RUN_START_NS].value, samples[0].time_ns);
    ck_assert_uint_ge(tallies[SPROF_RUN_END_NS].value,
                      samples[recorded->samples.count - 1].time_ns);
}
END_TEST

START_TEST(attach_takes_old_and_new_threads)
{
    struct child target = start_paused("split-on-signal", NULL);
    struct child sprof = start_attached("-p", target.pid, "cpu-clock");
    assert_split(finish_both(&target, &sprof));
}
END_TEST

START_TEST(attach_to_a_thread_takes_no_other)
{
    struct child target = start_paused("split-on-signal", NULL);
    char line[32] = "";
    ck_assert_int_gt(pread(target.out_fd, line, sizeof(line) - 1, 0), 0);
    pid_t heavy = (pid_t)strtol(line + strlen("heavy "), NULL, 10);
    struct child sprof = start_attached("-t", heavy, "cpu-clock");
    const struct recorded *recorded = finish_both(&target, &sprof);
    assert_about_ms(thread_ms(recorded, "heavy"), 350);
    assert_about_ms(tally_ms(recorded, SPROF_RUN_CPU_NS), 350);
    ck_assert_double_eq(thread_ms(recorded, "light"), 0);
}
END_TEST

START_TEST(threads_that_start_their_successors_are_followed)
{
    struct child target = start_paused("relay", NULL);
    clockid_t clock;
    ck_assert_int_eq(clock_getcpuclockid(target.pid, &clock), 0);
    uint64_t before_attach = sprof_clock_ns(clock);
    struct child sprof = start_attached("-p", target.pid, "cpu-clock/freq=5000/");
    uint64_t after_attach = sprof_clock_ns(clock);
    while (sprof_clock_ns(clock) - after_attach < 200 * SPROF_NS_PER_MS)
        usleep(5000);
    kill(sprof.pid, SIGTERM);
    ck_assert_int_eq(finish_program(&sprof).status, 0);
    double most_ms = (double)(sprof_clock_ns(clock) - before_attach) / SPROF_NS_PER_MS;
    kill(target.pid, SIGUSR1);
    ck_assert_int_eq(finish_program(&target).status, 0);

    /* Each thread ends with part of a period unsampled. */
    const struct recorded *recorded = read_recorded("sprof.data");
    double sampled_ms = (double)recorded->samples.count / 5;
    ck_assert_double_ge(tally_ms(recorded, SPROF_RUN_CPU_NS), 0.95 * sampled_ms);
    ck_assert_double_lt(tally_ms(recorded, SPROF_RUN_CPU_NS), most_ms * 1.1 + stolen_ms());
    ck_assert_double_gt(sampled_ms, 200 * 0.7);
    ck_assert_double_lt(sampled_ms, most_ms * 1.1 + stolen_ms());
}
END_TEST

/* Start-up adds some 60 faults, and each CPU's counter keeps a remainder. */
static void assert_fault_samples(const struct recorded *recorded, uint32_t event)
{
    size_t samples = event_samples(recorded, event);
    ck_assert_uint_le(samples, 201);
    ck_assert_uint_ge(samples + sysconf(_SC_NPROCESSORS_ONLN), 201);
    uint64_t counted = recorded->run.events[event].tallies[SPROF_EVENT_COUNTED].value;
    ck_assert_double_eq_tol(counted, 20100, 100);
    for (size_t i = 0; i < recorded->samples.count; i++)
        if (recorded->samples.items[i].event == event)
            ck_assert_uint_eq(recorded->samples.items[i].weight, 100);
}

START_TEST(a_period_divides_the_count)
{
    assert_fault_samples(
        RECORD("-e", "page-faults", "-c", "100", "--depth", "4", TASKS, "faults", "20000"), 0);
}
END_TEST

START_TEST(several_events_keep_their_own_rates)
{
    const struct recorded *recorded = RECORD("-e", "Task-Clock,page-faults/period=100/u", "--depth",
                                             "4", TASKS, "faults", "20000");
    ck_assert_str_eq(recorded->run.events[0].name, "Task-Clock");
    ck_assert_uint_eq(recorded->run.events[0].frequency, 999);
    ck_assert_uint_gt(event_samples(recorded, 0), 0);
    assert_fault_samples(recorded, 1);
}
END_TEST

START_TEST(children_are_followed_through_fork_and_exec)
{
    run_ok(ARGV("cp", TASKS, "other"));
    const struct recorded *recorded =
        RECORD("-e", "cpu-clock", TASKS, "children", "./other", "spin", "100");
    assert_about_ms(thread_ms(recorded, "forked"), 150);
    assert_about_ms(module_ms(recorded, "tasks"), 150);
    assert_about_ms(module_ms(recorded, "other"), 100);
    assert_about_ms(tally_ms(recorded, SPROF_RUN_CPU_NS), 250);
    ck_assert_double_ge(whole_stack_share(recorded), 0.97);
}
END_TEST

START_TEST(libraries_at_one_address_stay_apart)
{
    const char *out =
        run_ok(SPROF("record", "-e", "cpu-clock", TASKS, "plugins", FIRST_PLUGIN, SECOND_PLUGIN))
            .out;
    char *second;
    unsigned long first_address = strtoul(out, &second, 16);
    ck_assert_uint_eq(first_address, strtoul(second, NULL, 16));
    const struct recorded *recorded = read_recorded("sprof.data");
    assert_about_ms(module_ms(recorded, "tasks_first.so"), 150);
    assert_about_ms(module_ms(recorded, "tasks_second.so"), 150);
    ck_assert_double_ge(whole_stack_share(recorded), 0.97);
}
END_TEST

START_TEST(a_target_that_lives_in_the_loader_finishes)
{
    const struct recorded *recorded =
        RECORD("-e", "cpu-clock", TASKS, "loader", FIRST_PLUGIN, SECOND_PLUGIN);
    ck_assert_double_gt(thread_ms(recorded, "tasks"), 0);
}
END_TEST

START_TEST(depth_limits_the_callers)
{
    const struct recorded *recorded =
        RECORD("-e", "cpu-clock:u", "--depth", _i ? "2" : "0", TASKS, "spin", "50");
    uint32_t deepest = 0;
    for (size_t i = 0; i < recorded->samples.count; i++) {
        uint32_t stack = recorded->samples.items[i].stack;
        deepest = SPROF_MAX(deepest, sprof_catalog_stack_depth(recorded->catalog, stack));
        ck_assert(!sprof_stack_is_cut(sprof_catalog_stack_end(recorded->catalog, stack)));
    }
    ck_assert_uint_eq(deepest, _i ? 3 : 1);
}
END_TEST

/* The first time, no record follows the losses, so only the counters know of them. The second
 * time a LOST record tells of them too. Both are tried with either way of copying stacks. */
START_TEST(losses_of_a_stalled_recorder_are_counted_once)
{
    if (_i / 2)
        refuse_bpf();
    struct child target = start_paused("spin-on-signal", "800");
    /* So that one buffer gets all its samples. */
    run_ok(ARGV("taskset", "-pc", id_text(sched_getcpu()), id_text(target.pid)));
    struct child sprof = start_recording(SPROF("record", "-e", "cpu-clock/freq=5000/",
                                               "--stack-size", "1K", "-p", id_text(target.pid)),
                                         NULL);
    kill(sprof.pid, SIGSTOP);
    siginfo_t stopped;
    ck_assert_int_eq(waitid(P_PID, sprof.pid, &stopped, WSTOPPED), 0);
    kill(target.pid, SIGUSR1);
    await_output(&target, "spun");
    /* The forks and mappings of strangers find no room either, but are no samples. */
    run_ok(ARGV("sh", "-c", "for i in $(seq 200); do /bin/true; done"));
    if (_i % 2 == 0)
        kill(sprof.pid, SIGINT);
    kill(sprof.pid, SIGCONT);
    usleep(200000);
    const struct recorded *recorded = finish_both(&target, &sprof);

    double lost = (double)recorded->run.tallies[SPROF_RUN_LOST].value;
    ck_assert_double_gt(lost, 100);
    assert_about_ms((lost + (double)recorded->samples.count) / 5, 800);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, start_counting_stolen_time, NULL);
    tcase_add_test(tests, launched_threads_get_their_shares);
    tcase_add_test(tests, attach_takes_old_and_new_threads);
    tcase_add_test(tests, attach_to_a_thread_takes_no_other);
    tcase_add_test(tests, threads_that_start_their_successors_are_followed);
    tcase_add_test(tests, a_period_divides_the_count);
    tcase_add_test(tests, several_events_keep_their_own_rates);
    tcase_add_test(tests, children_are_followed_through_fork_and_exec);
    tcase_add_test(tests, libraries_at_one_address_stay_apart);
    tcase_add_test(tests, a_target_that_lives_in_the_loader_finishes);
    tcase_add_loop_test(tests, depth_limits_the_callers, 0, 2);
    tcase_add_loop_test(tests, losses_of_a_stalled_recorder_are_counted_once, 0, 4);
}
