/* Events on CPUs, for a process, a cgroup or the whole machine. A cycle takes a nanosecond here. */
#include <signal.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "guest/machine.h"
#include "sprof/recorder.h"

static void assert_worker_sampled_alone(const struct recorded *recorded)
{
    ck_assert_str_eq(sprof_run_property(&recorded->run, SPROF_PROPERTY_SCOPE), "cpu");
    assert_about_ms(thread_ms(recorded, "worker"), WORKER_MS);
    ck_assert_double_gt(module_ms(recorded, "crowd"), 0.9 * thread_ms(recorded, "worker"));
    ck_assert_double_eq(thread_ms(recorded, "spinner"), 0);
    ck_assert(!has_module(recorded, "tasks"));
    /* The accounts come in hundredths of a second, for each mode and process. */
    ck_assert_double_eq_tol(tally_ms(recorded, SPROF_RUN_CPU_NS), WORKER_MS, 41);
}

static void assert_worker_alone(const struct recorded *recorded)
{
    assert_worker_sampled_alone(recorded);
    ck_assert_double_eq_tol(tally_ms(recorded, SPROF_RUN_USER_NS), WORKER_MS, 41);
}

/* In the root cgroup, in one with the bystander, and in one of its own. */
START_TEST(a_process_is_sampled_with_its_new_children_and_nobody_else)
{
    static const char *const cgroups[] = {CGROUPS, CGROUPS "/others", CGROUPS "/own"};
    struct child bystander = start_bystander();
    struct child target = start_target(ARGV(CROWD, "family"));
    move_to_cgroup(cgroups[_i], target.pid);
    struct child sprof =
        start_recording(RECORD_CLOCK("--scope", "cpu", "-p", id_text(target.pid)), NULL);
    run_bystander(&bystander);
    run_target(&target);
    const struct recorded *recorded = finish_recording(&sprof);
    assert_worker_sampled_alone(recorded);
    /* The accounts leave out the stretch in which the old child is reaped, and the work with it. */
    ck_assert(!recorded->run.tallies[SPROF_RUN_USER_NS].known);
}

START_TEST(a_thread_is_sampled_without_its_siblings)
{
    struct child target = start_target(ARGV(TASKS, "split-on-signal"));
    char line[32] = "";
    ck_assert_int_gt(pread(target.out_fd, line, sizeof(line) - 1, 0), 0);
    pid_t heavy = (pid_t)strtol(line + strlen("heavy "), NULL, 10);
    struct child sprof =
        start_recording(RECORD_CLOCK("--scope", "cpu", "-t", id_text(heavy)), NULL);
    run_target(&target);
    const struct recorded *recorded = finish_recording(&sprof);
    assert_about_ms(thread_ms(recorded, "heavy"), 350);
    ck_assert_double_eq(thread_ms(recorded, "light"), 0);
}

START_TEST(threads_shorter_than_a_period_are_covered)
{
    run_ok(SPROF("record", "--scope", "cpu", "-e", _i ? "cycles" : "cpu-clock", "-c", "10000019",
                 "--depth", "0", CROWD, "brief"));
    json_t *report = run_json(SPROF("report", "--format", "json"));
    ck_assert_double_ge(number_at(report, "summary/cpu_time_s"), 0.19);
    ck_assert_double_gt(number_at(report, "summary/cpu_time_covered"), 0.8);
}

static void limit_descriptors(void)
{
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){200, 200});
    refuse_bpf();
}

START_TEST(auto_turns_to_cpus_when_descriptors_would_run_out)
{
    struct child target = start_target(ARGV(CROWD, "many", "100"));
    struct child sprof =
        start_recording(RECORD_CLOCK("-p", id_text(target.pid)), limit_descriptors);
    run_target(&target);
    const struct recorded *recorded = finish_recording(&sprof);
    ck_assert(has_note(recorded, "using --scope cpu"));
    assert_about_ms(thread_ms(recorded, "worker"), WORKER_MS);
}

/* The recording ends when the cgroup is removed. */
static void assert_cgroup_is_sampled(const char *folder, const char *name, bool has_split)
{
    struct child bystander = start_bystander();
    struct child target = start_target(ARGV(CROWD, "many"));
    move_to_cgroup(folder, target.pid);
    struct child sprof = start_recording(RECORD_CLOCK("--cgroup", name), NULL);
    kill(target.pid, SIGUSR1);
    run_bystander(&bystander);
    ck_assert_int_eq(finish_program(&target).status, 0);
    usleep(has_split ? 200000 : 0);
    ck_assert_int_eq(rmdir(folder), 0);
    const struct recorded *recorded = finish_recording(&sprof);
    ck_assert_int_eq(recorded->run.tallies[SPROF_RUN_USER_NS].known, has_split);
    assert_about_ms(tally_ms(recorded, SPROF_RUN_CPU_NS), WORKER_MS);
    assert_about_ms(thread_ms(recorded, "worker"), WORKER_MS);
    ck_assert(!has_module(recorded, "tasks"));
    if (has_split)
        assert_worker_alone(recorded);
}

START_TEST(a_cgroup_is_sampled_by_folder_or_by_path)
{
    assert_cgroup_is_sampled(CGROUPS "/service", _i ? "/service" : CGROUPS "/service", true);
}

START_TEST(an_absent_cgroup_is_refused)
{
    assert_refusal(run_program(RECORD_CLOCK("--cgroup", "/tmp")), "there is no cgroup /tmp");
}

START_TEST(every_process_is_sampled_but_idle_time_is_not)
{
    struct child bystander = start_bystander();
    struct child sprof = start_recording(
        SPROF("record", "-a", "-e", _i ? "cycles" : "cpu-clock", "-c", "4000037"), NULL);
    run_bystander(&bystander);
    struct child target = start_target(ARGV(CROWD, "many"));
    run_target(&target);
    kill(sprof.pid, SIGINT);
    const struct recorded *recorded = finish_recording(&sprof);
    assert_about_ms(module_ms(recorded, "tasks"), 200);
    assert_about_ms(module_ms(recorded, "crowd"), WORKER_MS);
    ck_assert_double_gt(tally_ms(recorded, SPROF_RUN_USER_NS), 0.9 * (200 + WORKER_MS));
    for (size_t i = 0; i < recorded->samples.count; i++)
        ck_assert_int_ne(
            sprof_catalog_thread(recorded->catalog, recorded->samples.items[i].thread)->pid, 0);
}

START_TEST(a_cgroup_of_version_1_is_sampled)
{
    ck_assert_int_eq(mkdir("v1", 0755), 0);
    ck_assert_int_eq(mount("none", "v1", "cgroup", 0, "perf_event"), 0);
    assert_cgroup_is_sampled("v1/service", "/service", false);
    ck_assert_int_eq(umount("v1"), 0);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_process_is_sampled_with_its_new_children_and_nobody_else, 0, 3);
    tcase_add_test(tests, a_thread_is_sampled_without_its_siblings);
    tcase_add_loop_test(tests, threads_shorter_than_a_period_are_covered, 0, 2);
    tcase_add_test(tests, auto_turns_to_cpus_when_descriptors_would_run_out);
    tcase_add_loop_test(tests, a_cgroup_is_sampled_by_folder_or_by_path, 0, 2);
    tcase_add_test(tests, an_absent_cgroup_is_refused);
    tcase_add_loop_test(tests, every_process_is_sampled_but_idle_time_is_not, 0, 2);
    /* Last, because it takes the controller from version 2. */
    tcase_add_test(tests, a_cgroup_of_version_1_is_sampled);
}
