/* Targets, and sprof itself, in namespaces of their own. */
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "e2e/recorded_targets.h"
#include "harness/files.h"
#include "harness/suite.h"

#define SHELL(script) "sh", "-c", script, CROWD, SPROF_PROGRAM

/* The folder "box" is private to the target, which `script` starts. */
static struct child start_boxed(const char *script)
{
    char *command;
    mkdir("box", 0755);
    ck_assert_int_gt(asprintf(&command, "mount -t tmpfs box box && cd box && %s", script), 0);
    return start_target(ARGV("unshare", "--mount", SHELL(keep(command))));
}

static const struct recorded *record_to_end(struct child *target)
{
    struct child sprof = start_attached("-p", target->pid, "cpu-clock");
    run_target(target);
    return finish_recording(&sprof);
}

static json_t *known_work(void)
{
    json_t *report = run_json(SPROF("report", "--by", "function", "--format", "json"));
    json_t *row = row_with(report, "function", "known_work");
    ck_assert_msg(row, "%.2000s", (char *)keep(json_dumps(report, 0)));
    return row;
}

START_TEST(what_the_host_has_at_the_same_path_is_not_used)
{
    mkdir("box", 0755);
    if (_i == 0)
        run_ok(ARGV("cp", TASKS, "box/app"));
    else
        ck_assert_int_eq(mkfifo("box/app", 0600), 0);
    struct child target = start_boxed("cp \"$0\" app && exec ./app many");
    ck_assert_double_ge(whole_stack_share(record_to_end(&target)), 0.95);
    ck_assert_double_gt(number_at(known_work(), "total/cpu-clock/percent"), 90);
}

START_TEST(a_debug_file_inside_is_found)
{
    struct child target = start_boxed(
        "objcopy --only-keep-debug \"$0\" app.debug && "
        "objcopy --strip-all --add-gnu-debuglink=app.debug \"$0\" app && exec ./app many");
    record_to_end(&target);
    assert_contains(json_string_value(json_object_get(known_work(), "file")), "crowd.c");
}

START_TEST(a_fifo_or_link_over_the_binary_is_passed_by)
{
    struct child target = start_boxed("cp \"$0\" app && exec ./app many");
    char path[64];
    snprintf(path, sizeof(path), "/proc/%d/cwd/app", target.pid);
    ck_assert_int_eq(unlink(path), 0);
    ck_assert_int_eq(_i == 0 ? mkfifo(path, 0600) : symlink(TASKS, path), 0);
    ck_assert_double_ge(whole_stack_share(record_to_end(&target)), 0.95);
    ck_assert_double_gt(number_at(known_work(), "total/cpu-clock/percent"), 90);
}

START_TEST(a_target_in_a_pid_namespace_has_its_outer_id)
{
    struct child box = start_target(ARGV("unshare", "--pid", "--kill-child", CROWD, "many"));
    char path[64];
    snprintf(path, sizeof(path), "/proc/%d/task/%d/children", box.pid, box.pid);
    pid_t pid = (pid_t)strtol(file_contents(path, NULL), NULL, 10);
    struct child sprof = start_attached("-p", pid, "cpu-clock");
    kill(pid, SIGUSR1);
    const struct recorded *recorded = finish_recording(&sprof);
    assert_about_ms(thread_ms(recorded, "worker"), WORKER_MS);
    uint32_t thread = recorded->samples.items[0].thread;
    ck_assert_int_eq(sprof_catalog_thread(recorded->catalog, thread)->pid, pid);
}

START_TEST(sprof_attaches_inside_a_pid_namespace)
{
    const char *script = "\"$0\" many >out & target=$!; until [ -s out ]; do sleep 0.01; done\n"
                         "\"$1\" record -e cpu-clock -p $target & sprof=$!\n"
                         "until [ -e sprof.data ]; do sleep 0.01; done\n"
                         "kill -USR1 $target; wait $sprof";
    run_ok(ARGV("unshare", "--pid", "--kill-child", "--mount-proc", SHELL(script)));
    assert_about_ms(thread_ms(read_recorded("sprof.data"), "worker"), WORKER_MS);
    ck_assert_double_gt(number_at(known_work(), "total/cpu-clock/percent"), 90);
}

START_TEST(the_proc_of_another_pid_namespace_is_refused)
{
    /* The leak checker also looks for its threads in /proc, and complains. */
    setenv("ASAN_OPTIONS", "detect_leaks=0", 1);
    assert_refusal(
        run_program(ARGV("unshare", "--pid", "--kill-child", SPROF_PROGRAM, "record", "true")),
        "--mount-proc");
}

/* With its clock behind, sprof would leave the records in the rings until they overflow. */
START_TEST(a_time_namespace_skews_nothing)
{
    run_ok(ARGV("unshare", "--time", "--kill-child", _i ? "--monotonic=-5" : "--monotonic=9000",
                SPROF_PROGRAM, "record", "-e", "cpu-clock", TASKS, "spin", "400"));
    const struct recorded *recorded = read_recorded("sprof.data");
    assert_about_ms(thread_ms(recorded, "spinner"), 400);
    const struct sprof_tally *tallies = recorded->run.tallies;
    ck_assert_uint_ge(recorded->samples.items[0].time_ns, tallies[SPROF_RUN_START_NS].value);
    ck_assert_uint_le(recorded->samples.items[recorded->samples.count - 1].time_ns,
                      tallies[SPROF_RUN_END_NS].value);
}

static bool may_unshare(void)
{
    int status = 1;
    pid_t child = fork();
    if (child == 0)
        _exit(unshare(CLONE_NEWNS | CLONE_NEWPID) != 0);
    return waitpid(child, &status, 0) == child && status == 0;
}

void add_tests(TCase *tests)
{
    if (!may_unshare())
        skip_suite("making namespaces takes CAP_SYS_ADMIN");
    tcase_add_checked_fixture(tests, start_counting_stolen_time, NULL);
    tcase_add_loop_test(tests, what_the_host_has_at_the_same_path_is_not_used, 0, 2);
    tcase_add_test(tests, a_debug_file_inside_is_found);
    tcase_add_loop_test(tests, a_fifo_or_link_over_the_binary_is_passed_by, 0, 2);
    tcase_add_test(tests, a_target_in_a_pid_namespace_has_its_outer_id);
    tcase_add_test(tests, sprof_attaches_inside_a_pid_namespace);
    tcase_add_test(tests, the_proc_of_another_pid_namespace_is_refused);
    tcase_add_loop_test(tests, a_time_namespace_skews_nothing, 0, 2);
}
