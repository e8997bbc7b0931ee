/* Timers on CPUs behind the BPF filter. The recorder takes every sample that the filter lets
 * through, so what these recordings lack, the kernel has kept out. */
#include <errno.h>
#include <linux/bpf.h>
#include <linux/capability.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "guest/machine.h"
#include "sprof/recorder.h"

#define CAPABILITY(number) (UINT64_C(1) << (number))

static bool used_bpf(const struct recorded *recorded)
{
    const char *copier = sprof_run_property(&recorded->run, SPROF_PROPERTY_STACK_COPY);
    return copier && strcmp(copier, "bpf") == 0 &&
           strcmp(sprof_run_property(&recorded->run, SPROF_PROPERTY_SCOPE), "cpu") == 0;
}

static void assert_worker_alone(const struct recorded *recorded)
{
    ck_assert(used_bpf(recorded));
    assert_about_ms(thread_ms(recorded, "worker"), WORKER_MS);
    ck_assert_double_eq(thread_ms(recorded, "spinner"), 0);
    ck_assert_double_eq(thread_ms(recorded, "sprof"), 0);
    ck_assert(!has_module(recorded, "tasks"));
}

/* The default is cycles, and a cycle takes a nanosecond here. */
START_TEST(a_process_is_sampled_with_its_new_children_and_nobody_else)
{
    struct child bystander = start_bystander();
    struct child target = start_target(ARGV(CROWD, "family"));
    struct child sprof = start_recording(SPROF("record", "-p", id_text(target.pid)), NULL);
    run_bystander(&bystander);
    run_target(&target);
    const struct recorded *recorded = finish_recording(&sprof);
    assert_worker_alone(recorded);
    ck_assert_double_ge(whole_stack_share(recorded), 0.97);
}

START_TEST(a_stranger_that_gets_a_members_id_is_no_member)
{
    struct child first = start_target(ARGV(CROWD, "many"));
    struct child target = start_target(ARGV(CROWD, "many"));
    pid_t reused = first.pid;
    struct child sprof =
        start_recording(RECORD_CLOCK("-p", id_text(reused), "-p", id_text(target.pid)), NULL);
    kill(reused, SIGKILL);
    finish_program(&first);
    put_text_file("/proc/sys/kernel/ns_last_pid", id_text(reused - 1));
    struct child bystander = start_bystander();
    ck_assert_int_eq(bystander.pid, reused);
    run_bystander(&bystander);
    run_target(&target);
    assert_worker_alone(finish_recording(&sprof));
}

START_TEST(sprof_may_be_in_a_pid_namespace)
{
    struct child bystander = start_bystander();
    struct child sprof = start_recording(
        ARGV("unshare", "--pid", "--fork", "--mount-proc", SPROF_PROGRAM, "record", "-e",
             "cpu-clock", "sh", "-c",
             "$0 many & until [ -e go ]; do sleep 0.1; done; kill -USR1 $!; wait", CROWD),
        NULL);
    await_output(&sprof, "ready");
    run_bystander(&bystander);
    put_text_file("go", "");
    assert_worker_alone(finish_recording(&sprof));
}

START_TEST(an_attached_process_has_its_ipc_estimated)
{
    struct child bystander = start_bystander();
    struct child target = start_target(ARGV(TASKS, "spin-on-signal", "400"));
    struct child sprof = start_recording(SPROF("record", "-p", id_text(target.pid)), NULL);
    run_bystander(&bystander);
    run_bystander(&target);
    run_target(&target);
    finish_recording(&sprof);
    /* One sample of instructions is 10 ms here. */
    json_t *report = run_json(SPROF("report", "--format", "json"));
    ck_assert_double_eq_tol(number_at(report, "summary/ipc"), 0.5, 0.05);
}

static bool is_any_loaded(enum bpf_cmd get_next_id)
{
    union bpf_attr attr = {0};
    bool is_any = syscall(SYS_bpf, get_next_id, &attr, sizeof(attr)) == 0;
    ck_assert(is_any || errno == ENOENT);
    return is_any;
}

/* The kernel frees maps and links a moment later. */
START_TEST(nothing_stays_loaded_after_a_kill)
{
    struct child target = start_target(ARGV(CROWD, "many"));
    struct child sprof = start_recording(RECORD_CLOCK("-p", id_text(target.pid)), NULL);
    ck_assert(is_any_loaded(BPF_PROG_GET_NEXT_ID));
    kill(sprof.pid, SIGKILL);
    finish_program(&sprof);
    const enum bpf_cmd lists[] = {BPF_PROG_GET_NEXT_ID, BPF_MAP_GET_NEXT_ID, BPF_LINK_GET_NEXT_ID};
    for (size_t i = 0; i < SPROF_COUNT_OF(lists); i++)
        for (int waits = 0; is_any_loaded(lists[i]); waits++) {
            ck_assert_int_lt(waits, 100);
            usleep(50000);
        }
    run_target(&target);
}

static uint64_t granted;

static void become_user(void)
{
    become_nobody_with(granted);
}

static struct outcome run_with(uint64_t capabilities, const char *const argv[])
{
    granted = capabilities;
    ck_assert_int_eq(chmod(".", 0777), 0);
    struct child sprof = start_program(argv, become_user);
    struct outcome outcome = finish_program(&sprof);
    ck_assert_msg(outcome.status == 0, "%s", outcome.err);
    return outcome;
}

START_TEST(two_capabilities_suffice_and_with_one_sprof_falls_back)
{
    uint64_t capabilities = CAPABILITY(CAP_PERFMON) | (_i ? CAPABILITY(CAP_BPF) : 0);
    run_with(capabilities, RECORD_CLOCK(TASKS, "spin", "100"));
    const struct recorded *recorded = read_recorded("sprof.data");
    ck_assert_int_eq(used_bpf(recorded), _i);
    assert_about_ms(thread_ms(recorded, "spinner"), 100);
    if (!_i)
        assert_contains(run_with(capabilities, SPROF("doctor")).out, "CAP_BPF");
}

/* Nothing reports its mappings, so its samples would be named after the program before it. */
START_TEST(a_set_user_id_program_is_left_out_and_its_time_explained)
{
    run_ok(ARGV("sh", "-c", "cp $0 changer && chown 1 changer && chmod 4755 changer", TASKS));
    const struct recorded *recorded = record_ok(RECORD_CLOCK("./changer", "spin", "300"));
    ck_assert_double_eq(thread_ms(recorded, "spinner"), 0);
    assert_about_ms(tally_ms(recorded, SPROF_RUN_UNFOLLOWED_NS), 300);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_process_is_sampled_with_its_new_children_and_nobody_else);
    tcase_add_test(tests, a_stranger_that_gets_a_members_id_is_no_member);
    tcase_add_test(tests, sprof_may_be_in_a_pid_namespace);
    tcase_add_test(tests, an_attached_process_has_its_ipc_estimated);
    tcase_add_test(tests, nothing_stays_loaded_after_a_kill);
    tcase_add_loop_test(tests, two_capabilities_suffice_and_with_one_sprof_falls_back, 0, 2);
    tcase_add_test(tests, a_set_user_id_program_is_left_out_and_its_time_explained);
}
