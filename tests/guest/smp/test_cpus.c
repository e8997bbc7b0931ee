/* A target is sampled on whichever CPU it runs, as CPUs come and go. */
#include <signal.h>
#include <unistd.h>

#include "guest/machine.h"

#define SPIN_ON(cpus) "sh", "-c", "for cpu in $1; do taskset -c $cpu $0 spin 60; done", TASKS, cpus

static const char *const scopes[] = {"thread", "cpu"};

START_TEST(samples_name_their_cpus_and_skip_an_offline_one)
{
    set_online(1, false);
    const struct recorded *recorded = record_ok(
        SPROF("record", "--scope", scopes[_i], "-e", "cycles", "-c", "4000037", SPIN_ON("0 2 3")));
    ck_assert_uint_eq(cpus_of(recorded, "spinner"), 1 << 0 | 1 << 2 | 1 << 3);
}

/* Long enough for sprof to look at the CPUs once. */
static void await_survey(void)
{
    usleep(1400000);
}

START_TEST(a_cpu_that_returns_is_sampled_and_a_new_one_is_noted)
{
    set_online(1, false);
    struct child sprof = start_recording(
        SPROF("record", "-e", "cpu-clock", "-c", "4000037", "--scope", scopes[_i], "sh", "-c",
              "until [ -e go ]; do sleep 0.2; done; taskset -c 2 $0 spin 100", TASKS),
        NULL);
    set_online(2, false);
    await_survey();
    set_online(2, true);
    set_online(1, true);
    await_survey();
    put_text_file("go", "");
    const struct recorded *recorded = finish_recording(&sprof);
    ck_assert_uint_eq(cpus_of(recorded, "spinner"), 1 << 2);
    ck_assert(has_note(recorded, "CPU 1 came online"));
    ck_assert_int_eq(has_note(recorded, "CPU 2 went offline"), _i == 1);
    ck_assert(!has_note(recorded, "CPU 3"));
}

START_TEST(only_the_chosen_cpus_are_sampled_but_mappings_come_from_all)
{
    set_online(3, false);
    struct child sprof = start_recording(RECORD_CLOCK("-C", "2-3"), NULL);
    struct child target = start_target(ARGV("taskset", "-c", "0", TASKS, "spin-on-signal", "200"));
    run_ok(ARGV("taskset", "-pc", "2", id_text(target.pid)));
    kill(target.pid, SIGUSR1);
    await_output(&target, "spun");
    run_target(&target);
    run_ok(ARGV("taskset", "-c", "1", TASKS, "spin", "50"));
    kill(sprof.pid, SIGINT);
    const struct recorded *recorded = finish_recording(&sprof);
    ck_assert_uint_eq(cpus_of(recorded, "spinner"), 1 << 2);
    ck_assert_double_gt(module_ms(recorded, "tasks"), 0);
    ck_assert(has_note(recorded, "not online, such as 3"));
    unlink("sprof.data");
    assert_refusal(run_program(RECORD_CLOCK("-C", "3", "true")), "no CPU of -C 3 is online");
}

/* Timers start on the one CPU that the target may use. */
START_TEST(a_target_that_is_given_another_cpu_is_followed)
{
    struct child target = start_target(ARGV("taskset", "-c", "1", TASKS, "spin-on-signal", "200"));
    struct child sprof = start_recording(RECORD_CLOCK("-p", id_text(target.pid)), NULL);
    run_ok(ARGV("taskset", "-pc", "3", id_text(target.pid)));
    await_survey();
    run_bystander(&target);
    run_target(&target);
    ck_assert_uint_eq(cpus_of(finish_recording(&sprof), "spinner"), 1 << 3);
}

static void restore_cpus(void)
{
    for (int cpu = 1; cpu < 4; cpu++)
        set_online(cpu, true);
}

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, restore_cpus, restore_cpus);
    tcase_add_loop_test(tests, samples_name_their_cpus_and_skip_an_offline_one, 0, 2);
    tcase_add_loop_test(tests, a_cpu_that_returns_is_sampled_and_a_new_one_is_noted, 0, 2);
    tcase_add_test(tests, a_target_that_is_given_another_cpu_is_followed);
    tcase_add_test(tests, only_the_chosen_cpus_are_sampled_but_mappings_come_from_all);
}
