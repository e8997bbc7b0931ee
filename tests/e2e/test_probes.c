/* Probes, in programs and libraries of the tests' own. The guest has the tracepoints. */
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "e2e/recorded_probes.h"
#include "e2e/recorded_targets.h"
#include "e2e/recorded_users.h"
#include "harness/files.h"
#include "harness/suite.h"
#include "sprof/machine.h"

START_TEST(an_ordinary_user_is_told_what_it_takes)
{
    choose_user(0);
    struct child sprof = start_as_user(SPROF("record", "-e", PROBE, TALLIED, "calls", "1"));
    assert_refusal(finish_program(&sprof), "probes take root");
}

START_TEST(list_looks_up_a_whole_probe)
{
    assert_contains(run_ok(SPROF("list", PROBE)).out, " yes ");
    struct outcome absent = run_ok(SPROF("list", "uprobe:libc:no_such_function"));
    assert_contains(absent.out, " no ");
    assert_contains(absent.err, "has no function no_such_function");
}

START_TEST(every_nth_call_is_sampled_beside_a_timer)
{
    run_ok(
        SPROF("record", "-e", PROBE "/period=100,name=calls/,cpu-clock", TALLIED, "calls", "1000"));
    const struct recorded *recorded = read_recorded("sprof.data");
    ck_assert_str_eq(recorded->run.events[0].name, "calls");
    ck_assert_uint_eq(recorded->run.events[0].tallies[SPROF_EVENT_COUNTED].value, 6000);
    /* Each CPU keeps a remainder. */
    ck_assert_uint_le(event_samples(recorded, 0), 60);
    ck_assert_int_gt(event_samples(recorded, 0), 60 - sysconf(_SC_NPROCESSORS_ONLN));
}

START_TEST(calls_that_find_the_ring_full_are_counted_as_lost)
{
    put_text_file("a.c", "#include <signal.h>\n#include <stdlib.h>\n#include <unistd.h>\n"
                         "__attribute__((noipa)) void f(volatile char *p) { *p = 0; }\n"
                         "int main(void) { volatile char deep[60000];\n"
                         "    for (int i = 0; i < 60000; i++) deep[i] = 1;\n"
                         "    kill(getppid(), SIGSTOP);\n"
                         "    for (int i = 0; i < 5000; i++) f(deep);\n"
                         "    return kill(getppid(), SIGCONT); }\n");
    run_ok(ARGV("cc", "-O2", "-o", "p", "a.c"));
    run_ok(SPROF("record", "-e", "uprobe:p:f", "./p"));
    const struct recorded *recorded = read_recorded("sprof.data");
    uint64_t lost = recorded->run.tallies[SPROF_RUN_LOST].value;
    ck_assert_uint_eq(recorded->run.events[0].tallies[SPROF_EVENT_COUNTED].value, 5000);
    ck_assert_uint_gt(lost, 0);
    /* The record of the exit may be lost too. */
    ck_assert_uint_ge(recorded->samples.count + lost, 5000);
    ck_assert_uint_le(recorded->samples.count + lost, 5001);
}

START_TEST(libraries_and_programs_are_found_by_name)
{
    put_text_file("l.c", "volatile int sink; void step(void) { sink++; }\n");
    put_text_file("a.c", "void step(void);\n"
                         "int main(void) { for (int i = 0; i < 7; i++) step(); return 0; }\n");
    run_ok(ARGV("sh", "-ec",
                "mkdir 'my lib, too' bin; cc -shared -fpic -o 'my lib, too/libown.so.1' "
                "-Wl,-soname,libown.so.1 l.c; cc -no-pie -o bin/own a.c 'my lib, too/libown.so.1' "
                "-Xlinker -rpath -Xlinker '$ORIGIN/../my lib, too'"));
    setenv("PATH", "bin", 1);
    json_t *stat = run_json(STAT(
        "-e", "uprobe:libown:step,uprobe:my lib, too/libown.so.1:step,uprobe:own:main", "own"));
    ck_assert_double_eq(count_of(stat, "uprobe:libown:step"), 7);
    ck_assert_double_eq(count_of(stat, "uprobe:my lib, too/libown.so.1:step"), 7);
    ck_assert_double_eq(count_of(stat, "uprobe:own:main"), 1);
    assert_refusal(run_program(SPROF("record", "-e", "uprobe:libabsent:f", "own")),
                   "give its path");
}

START_TEST(a_running_program_is_found_by_the_name_of_a_link)
{
    put_text_file("a.c", "#include <signal.h>\nint main(void) { return raise(SIGSTOP); }\n");
    run_ok(ARGV("sh", "-ec", "cc -g -o real a.c; ln -s real alias"));
    struct child target = start_program(ARGV("./alias"), NULL);
    ck_assert_int_eq(waitpid(target.pid, NULL, WUNTRACED), target.pid);
    setenv("PATH", ".", 1);
    struct outcome outcome = run_ok(
        SPROF("stat", "-e", "uprobe:alias:main", "-p", id_text(target.pid), "--duration", "10ms"));
    ck_assert_msg(!strstr(outcome.err, "has not loaded"), "%s", outcome.err);
    kill(target.pid, SIGKILL);
    finish_program(&target);
}

START_TEST(signals_and_stops_reach_a_traced_command)
{
    const char *script = "trap 'echo caught' USR1; kill -USR1 $$; sleep 9 & kill -STOP $!; "
                         "until grep -q '^State:.[tT]' /proc/$!/status; do :; done; "
                         "kill $!; kill -CONT $!; wait $!";
    struct outcome outcome = run_program(SPROF("stat", "-e", PROBE, "sh", "-c", script));
    ck_assert_int_eq(outcome.status, 128 + SIGTERM);
    ck_assert_str_eq(outcome.out, "caught\n");
}

START_TEST(calls_go_on_being_counted_after_the_main_thread)
{
    put_text_file("a.c",
                  "#include <pthread.h>\n"
                  "__attribute__((noipa)) void f(void) { __asm__(\"nop\"); }\n"
                  "void *work(void *first) { pthread_join((pthread_t)first, 0);\n"
                  "    for (int i = 0; i < 9; i++) f(); return 0; }\n"
                  "int main(void) { pthread_t t; f();\n"
                  "    pthread_create(&t, 0, work, (void *)pthread_self()); pthread_exit(0); }\n");
    run_ok(ARGV("cc", "-O2", "-pthread", "-o", "p", "a.c"));
    ck_assert_double_eq(count_of(run_json(STAT("-e", "uprobe:p:f", "./p")), "uprobe:p:f"), 10);
}

START_TEST(calls_go_on_being_counted_after_another_thread_s_exec)
{
    put_text_file("a.c",
                  "#include <pthread.h>\n#include <unistd.h>\n"
                  "__attribute__((noipa)) void f(void) { __asm__(\"nop\"); }\n"
                  "void *again(void *p) { execl(p, p, \"last\", NULL); return 0; }\n"
                  "int main(int argc, char **argv) { pthread_t t; f();\n"
                  "    if (argc == 1) { pthread_create(&t, 0, again, argv[0]); pause(); } }\n");
    run_ok(ARGV("cc", "-O2", "-pthread", "-o", "p", "a.c"));
    ck_assert_double_eq(count_of(run_json(STAT("-e", "uprobe:p:f", "./p")), "uprobe:p:f"), 2);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, an_ordinary_user_is_told_what_it_takes);
    struct sprof_error refusal;
    if (!sprof_can_sample(PROBE, &refusal)) {
        skip_part("probes take root and a kernel with uprobes");
        return;
    }
    add_probe_tests(tests);
    tcase_add_test(tests, list_looks_up_a_whole_probe);
    tcase_add_test(tests, every_nth_call_is_sampled_beside_a_timer);
    tcase_add_test(tests, calls_that_find_the_ring_full_are_counted_as_lost);
    tcase_add_test(tests, libraries_and_programs_are_found_by_name);
    tcase_add_test(tests, a_running_program_is_found_by_the_name_of_a_link);
    tcase_add_test(tests, signals_and_stops_reach_a_traced_command);
    tcase_add_test(tests, calls_go_on_being_counted_after_the_main_thread);
    tcase_add_test(tests, calls_go_on_being_counted_after_another_thread_s_exec);
}
