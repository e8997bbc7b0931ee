/* record --wall, as root and as an ordinary user. */
#include <glob.h>
#include <linux/magic.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <sys/wait.h>
#include <unistd.h>

#include "e2e/recorded.h"
#include "e2e/recorded_loads.h"
#include "e2e/recorded_targets.h"
#include "harness/files.h"
#include "harness/suite.h"

START_TEST(a_command_that_mostly_waits_is_offered_it)
{
    assert_contains(run_ok(SPROF("record", "sleep", "0.3")).err, "record with --wall");
    ck_assert_ptr_null(strstr(run_ok(SPROF("record", "--wall", "sleep", "0.3")).err, "--wall"));
}

START_TEST(writing_through_to_a_file_waits_for_the_disk)
{
    run_ok(SPROF("record", "--wall", "dd", "if=/dev/zero", "of=file", "bs=4k", "count=300",
                 "oflag=dsync"));
    json_t *report = run_json(SPROF("report", "--by", "state", "--format", "json"));
    struct statfs system;
    ck_assert_int_eq(statfs(".", &system), 0);
    if (system.f_type != TMPFS_MAGIC)
        ck_assert_ptr_nonnull(row_with(report, "state", "disk"));
    ck_assert_ptr_null(row_with(report, "state", "network"));
}

START_TEST(a_pack_names_the_lock_without_the_binary)
{
    run_ok(ARGV("cp", WORKLOAD("waits"), "waits"));
    run_ok(SPROF("record", "--wall", "--no-cache", "./waits", "mixed", "60"));
    run_ok(SPROF("pack", "-o", "packed"));
    ck_assert_int_eq(unlink("waits"), 0);
    json_t *report = run_json(SPROF("report", "packed", "--by", "wait", "--format", "json"));
    ck_assert_ptr_nonnull(row_with(report, "lock", "ledger_lock"));
}

/* The idler's one sleep spans all the files, and is unwound only for the first. A late rotation
 * makes a short file, but two together last a period. */
START_TEST(each_rotated_file_has_the_stacks_of_old_waits)
{
    const char *script = "\"$0\" mixed 60000 & " AWAIT_FILES("part.*Z", 4) "; kill $!";
    run_ok(SPROF("record", "--wall", "--rotate", "300ms", "-o", "part", "sh", "-c", script,
                 (WORKLOAD("waits"))));
    glob_t files;
    ck_assert_int_eq(glob("part.*Z", 0, NULL, &files), 0);
    ck_assert_uint_ge(files.gl_pathc, 4);
    const char *second = files.gl_pathv[1];
    const char *third = files.gl_pathv[2];
    assert_contains(
        run_ok(SPROF("export", second, third, "--idle", "--state", "other", "--format", "folded"))
            .out,
        ";start_thread;idle;");
    json_t *report = run_json(SPROF("report", second, third, "--by", "state", "--format", "json"));
    ck_assert_double_ge(number_at(report, "summary/idle_threads"), 1);
    globfree(&files);
}

/* Attaches for a moment. */
static json_t *waits_of(const struct child *target)
{
    run_ok(SPROF("record", "--wall", "-p", id_text(target->pid), "--duration", "150ms"));
    return run_json(SPROF("report", "--idle", "--by", "wait", "--format", "json"));
}

static const char *text_for(const json_t *waits, const char *function, const char *field)
{
    const json_t *row = row_with(waits, "function", function);
    ck_assert_msg(row, "no wait in %s", function);
    return json_string_value(json_object_get(row, field));
}

START_TEST(waits_that_look_like_others_have_their_states_also_after_a_stop)
{
    static const char *const states[][2] = {{"on_eventfd", "other"},
                                            {"on_future", "other"},
                                            {"on_nothing", "sleep"},
                                            {"on_timed_lock", "lock"},
                                            {"on_gil", "lock"}};
    struct child target = start_program(ARGV(WORKLOAD("lookalikes")), NULL);
    int status;
    ck_assert_int_eq(waitpid(target.pid, &status, WUNTRACED), target.pid);
    json_t *waits = waits_of(&target);
    for (size_t i = 0; i < SPROF_COUNT_OF(states); i++)
        ck_assert_str_eq(text_for(waits, states[i][0], "state"), "other");

    kill(target.pid, SIGCONT);
    usleep(50000);
    waits = waits_of(&target);
    for (size_t i = 0; i < SPROF_COUNT_OF(states); i++)
        ck_assert_str_eq(text_for(waits, states[i][0], "state"), states[i][1]);
    ck_assert_str_eq(text_for(waits, "on_timed_lock", "lock"), "timed_lock");
    ck_assert_str_eq(text_for(waits, "on_gil", "lock"), "_PyRuntime");
    kill(target.pid, SIGKILL);
    finish_program(&target);
}

START_TEST(a_sleeper_is_counted_for_the_whole_of_a_brief_attach)
{
    struct child target = start_program(ARGV("sleep", "60"), NULL);
    usleep(50000);
    json_t *waits = waits_of(&target);
    double duration_s = number_at(waits, "summary/duration_s");
    ck_assert_double_eq_tol(number_at(waits, "events/1/count") / 1e9, duration_s,
                            0.01 * duration_s);
    kill(target.pid, SIGKILL);
    finish_program(&target);
}

/* To open a FIFO takes until it has a reader. */
START_TEST(a_slow_start_does_not_use_up_the_duration)
{
    struct child target = start_program(ARGV("sleep", "60"), NULL);
    ck_assert_int_eq(mkfifo("slow", 0600), 0);
    struct child recorder = start_program(
        SPROF("record", "--wall", "-p", id_text(target.pid), "--duration", "400ms", "-o", "slow"),
        NULL);
    usleep(900000);
    run_ok(ARGV("cp", "slow", "sprof.data"));
    ck_assert_int_eq(finish_program(&recorder).status, 0);
    json_t *waits = run_json(SPROF("report", "--idle", "--by", "state", "--format", "json"));
    double duration_s = number_at(waits, "summary/duration_s");
    ck_assert_double_eq_tol(number_at(row_with(waits, "state", "sleep"), "self/wall-clock/count"),
                            duration_s * 1e9, duration_s * 1e7);
    kill(target.pid, SIGKILL);
    finish_program(&target);
}

START_TEST(a_stop_in_the_middle_of_a_sleep_is_no_sleep)
{
    run_ok(SPROF("record", "--wall", "sh", "-c",
                 "sleep 9 & p=$!; sleep 0.05; kill -STOP $p; sleep 0.3; kill -KILL $p"));
    json_t *report =
        run_json(SPROF("report", "--thread", "sleep", "--by", "state", "--format", "json"));
    ck_assert_double_gt(number_at(row_with(report, "state", "other"), "self/wall-clock/count"),
                        0.15e9);
}

START_TEST(the_waits_on_both_sides_of_an_exec_have_their_names)
{
    put_text_file("a.c", "#include <pthread.h>\n#include <unistd.h>\n"
                         "void after_leader(void) { usleep(100000); }\n"
                         "void after_thread(void) { usleep(100000); }\n"
                         "void *run(void *p) { usleep(200000); execl(\"p\", p, NULL); return p; }\n"
                         "int main(int argc, char **argv) { pthread_t t;\n"
                         "    if (**argv == 'L') return after_leader(), 0;\n"
                         "    if (**argv == 'T') return after_thread(), 0;\n"
                         "    if (argc == 1) run(\"L\");\n"
                         "    pthread_create(&t, 0, run, \"T\");\n"
                         "    if (argv[1][0] == 'g') pthread_exit(0);\n"
                         "    pause(); }\n");
    run_ok(ARGV("cc", "-pthread", "-o", "p", "a.c"));
    run_ok(SPROF("record", "--wall", "sh", "-c",
                 _i ? "./p; ./p gone-leader" : "./p & ./p thread; wait"));
    const char *stacks = run_ok(SPROF("export", "--state", "sleep", "--format", "folded")).out;
    assert_contains(stacks, ";main;run;");
    assert_contains(stacks, ";start_thread;run;");
    assert_contains(stacks, ";main;after_leader;");
    assert_contains(stacks, ";main;after_thread;");
    ck_assert_msg(!strstr(stacks, "unknown"), "%s", stacks);
}

/* On arm64, /proc does not show the link register. */
#ifdef __x86_64__
START_TEST(a_parent_in_vfork_has_its_callers_without_bpf)
{
    put_text_file("a.c", "#include <unistd.h>\n"
                         "void launch(void) { if (vfork() == 0) usleep(200000), _exit(0); }\n"
                         "int main(void) { launch(); }\n");
    run_ok(ARGV("cc", "-o", "p", "a.c"));
    struct child recorder = start_program(SPROF("record", "--wall", "./p"), refuse_bpf);
    ck_assert_int_eq(finish_program(&recorder).status, 0);
    assert_contains(run_ok(SPROF("export", "--state", "child", "--format", "folded")).out,
                    ";main;launch;vfork");
}
#endif

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, start_counting_stolen_time, NULL);
#ifdef __SANITIZE_THREAD__
    skip_part("one scene takes sprof through all its threads");
#else
    add_wait_tests(tests);
#endif
    tcase_add_test(tests, a_command_that_mostly_waits_is_offered_it);
    tcase_add_test(tests, writing_through_to_a_file_waits_for_the_disk);
    tcase_add_test(tests, waits_that_look_like_others_have_their_states_also_after_a_stop);
    tcase_add_test(tests, a_sleeper_is_counted_for_the_whole_of_a_brief_attach);
    tcase_add_test(tests, a_slow_start_does_not_use_up_the_duration);
    tcase_add_test(tests, a_stop_in_the_middle_of_a_sleep_is_no_sleep);
    tcase_add_loop_test(tests, the_waits_on_both_sides_of_an_exec_have_their_names, 0, 2);
#ifdef __x86_64__
    tcase_add_test(tests, a_parent_in_vfork_has_its_callers_without_bpf);
#endif
    tcase_add_test(tests, a_pack_names_the_lock_without_the_binary);
    tcase_add_test(tests, each_rotated_file_has_the_stacks_of_old_waits);
}
