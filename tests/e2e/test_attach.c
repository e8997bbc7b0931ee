/* Attaching to targets that change meanwhile, and what stands in the way. */
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "e2e/recorded_targets.h"
#include "harness/suite.h"

#define ATTACH(...) SPROF("record", "--scope", "thread", "-e", "cpu-clock", __VA_ARGS__)

static void assert_worker(struct child *target, struct child *sprof)
{
    run_target(target);
    const struct recorded *recorded = finish_recording(sprof);
    assert_about_ms(thread_ms(recorded, "worker"), WORKER_MS);
    ck_assert_double_ge(module_ms(recorded, "crowd"), 0.8 * WORKER_MS);
}

/* Faults are counted exactly, so one leg that is missed or doubled shows. The idle threads stretch
 * the attach over several legs. */
START_TEST(a_relay_is_neither_missed_nor_doubled_and_keeps_its_name)
{
    struct child target = start_target(ARGV(CROWD, "relay", _i % 2 ? "300" : "0"));
    struct child sprof = start_recording(
        ATTACH("-e", "page-faults/period=1/u", "--depth", "0", "-p", id_text(target.pid)), NULL);
    run_target(&target);
    const struct recorded *recorded = finish_recording(&sprof);
    size_t faults_in_legs = 0;
    for (size_t i = 0; i < recorded->samples.count; i++) {
        const struct sprof_sample *sample = &recorded->samples.items[i];
        const struct sprof_thread *thread = sprof_catalog_thread(recorded->catalog, sample->thread);
        ck_assert_msg(*thread->name || thread->tid < 0, "thread %d has no name", thread->tid);
        faults_in_legs += sample->event == 1 && strcmp(thread->name, "runner") == 0;
    }
    ck_assert_uint_ge(faults_in_legs, 2000);
    ck_assert_uint_lt(faults_in_legs, 2100);
}

static struct rlimit descriptors;

static void limit_descriptors(void)
{
    if (setrlimit(RLIMIT_NOFILE, &descriptors) != 0)
        _exit(126);
}

START_TEST(the_soft_descriptor_limit_is_raised)
{
    getrlimit(RLIMIT_NOFILE, &descriptors);
    descriptors.rlim_cur = 256;
    rlim_t fitting = (descriptors.rlim_max - 512) / (rlim_t)sysconf(_SC_NPROCESSORS_ONLN);
    struct child target = start_target(ARGV(CROWD, "many", id_text(SPROF_MIN(3000, fitting))));
    struct child sprof = start_recording(ATTACH("-p", id_text(target.pid)), limit_descriptors);
    assert_worker(&target, &sprof);
}

START_TEST(the_number_of_descriptors_that_a_refusal_names_is_enough)
{
    descriptors = (struct rlimit){256, 256};
    struct child target = start_target(ARGV(CROWD, "many", "300"));
    const char *const *attach = ATTACH("-e", "page-faults", "-p", id_text(target.pid));
    struct child sprof = start_program(attach, limit_descriptors);
    struct outcome refused = finish_program(&sprof);
    assert_refusal(refused, "302 threads: that takes ");
    assert_contains(refused.err, "--scope cpu");
    rlim_t needed = strtoul(strstr(refused.err, "takes ") + strlen("takes "), NULL, 10);
    descriptors = (struct rlimit){needed, needed};
    sprof = start_recording(attach, limit_descriptors);
    assert_worker(&target, &sprof);
}

START_TEST(several_processes_count_once_each)
{
    struct child first = start_target(ARGV(CROWD, "many"));
    struct child second = start_target(ARGV(CROWD, "many"));
    struct child sprof = start_recording(
        ATTACH("-p", id_text(first.pid), "-p", id_text(second.pid), "-p", id_text(first.pid)),
        NULL);
    run_target(&first);
    run_target(&second);
    const struct recorded *recorded = finish_recording(&sprof);
    assert_about_ms(thread_ms(recorded, "worker"), 2 * WORKER_MS);
    assert_about_ms(tally_ms(recorded, SPROF_RUN_CPU_NS), 2 * WORKER_MS);
}

START_TEST(the_main_thread_may_have_exited)
{
    struct child target = start_target(ARGV(CROWD, "headless"));
    struct child sprof = start_attached("-p", target.pid, "cpu-clock");
    assert_worker(&target, &sprof);
}

START_TEST(the_target_may_exec_during_the_attach)
{
    struct child target = start_target(ARGV(CROWD, "execs"));
    struct child sprof = start_attached("-p", target.pid, "cpu-clock");
    assert_worker(&target, &sprof);
}

START_TEST(a_target_that_dies_during_the_attach_gives_a_file_or_one_line)
{
    struct child target = start_target(ARGV(CROWD, "many", "300"));
    struct child sprof = start_program(ATTACH("-p", id_text(target.pid)), NULL);
    usleep(5000U << _i);
    kill(target.pid, SIGKILL);
    struct outcome outcome = finish_program(&sprof);
    if (outcome.status == 0)
        ck_assert_double_eq(tally_ms(read_recorded("sprof.data"), SPROF_RUN_LOST), 0);
    else
        assert_refusal(outcome, "it has ended");
}

START_TEST(a_target_that_has_ended_is_refused)
{
    struct child target = start_program(ARGV("true"), NULL);
    siginfo_t ended;
    ck_assert_int_eq(waitid(P_PID, target.pid, &ended, WEXITED | WNOWAIT), 0);
    assert_refusal(run_program(ATTACH("-p", id_text(target.pid))), "it has ended");
}

/* A period that the user gives is kept, so there are no bursts. */
START_TEST(short_threads_show_as_unsampled_time_with_the_remedy)
{
    run_ok(ATTACH("-c", "10101010", CROWD, "brief"));
    json_t *report = run_json(SPROF("report", "--format", "json"));
    ck_assert_double_ge(number_at(report, "summary/cpu_time_s"), 0.2);
    ck_assert_double_lt(number_at(report, "summary/cpu_time_covered"), 0.5);
    assert_contains(run_ok(SPROF("report")).out, "that threads left unfinished");
}

static unsigned filtered_errno;

static void filter_perf_event_open(void)
{
    refuse_system_call(SYS_perf_event_open, filtered_errno);
}

START_TEST(a_seccomp_filter_is_named)
{
    filtered_errno = _i ? ENOSYS : EPERM;
    struct child sprof = start_program(SPROF("record", "true"), filter_perf_event_open);
    assert_refusal(finish_program(&sprof), "seccomp");
}

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, start_counting_stolen_time, NULL);
    tcase_add_loop_test(tests, a_relay_is_neither_missed_nor_doubled_and_keeps_its_name, 0, 4);
    tcase_add_test(tests, the_soft_descriptor_limit_is_raised);
    tcase_add_test(tests, the_number_of_descriptors_that_a_refusal_names_is_enough);
    tcase_add_test(tests, several_processes_count_once_each);
    tcase_add_test(tests, the_main_thread_may_have_exited);
    tcase_add_test(tests, the_target_may_exec_during_the_attach);
    tcase_add_loop_test(tests, a_target_that_dies_during_the_attach_gives_a_file_or_one_line, 0, 4);
    tcase_add_test(tests, a_target_that_has_ended_is_refused);
    tcase_add_test(tests, short_threads_show_as_unsampled_time_with_the_remedy);
    tcase_add_loop_test(tests, a_seccomp_filter_is_named, 0, 2);
}
