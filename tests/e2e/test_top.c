#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "e2e/recorded.h"
#include "e2e/tmux.h"
#include "harness/files.h"
#include "harness/suite.h"

#define TOP "\"$SPROF\" top -d 100ms -w 1h "
#define CLOCK "-e cpu-clock:u "
#define FIGURES "^ *([0-9.]+)% +[0-9.]+% +[0-9]+ "

/* It spins for 200 samples even when the period is at its longest, 13% over a millisecond. */
static struct child start_waiting_spinner(void)
{
    struct child target = start_program(ARGV(WORKLOAD("tasks"), "slices-on-signal", "226"), NULL);
    await_output(&target, "ready");
    return target;
}

/* Returns once sprof is sampling, with its process id. */
static pid_t attach(const struct child *target, const char *settings)
{
    type_line("%s sh -c 'echo $$ >pid; exec " TOP CLOCK "-e page-faults:u -p %d'", settings,
              target->pid);
    await_screen("^0 samples in");
    return (pid_t)strtol(file_contents("pid", NULL), NULL, 10);
}

static void spin(const struct child *target)
{
    kill(target->pid, SIGUSR1);
    await_output(target, "spun");
    await_screen("^1[89][0-9] samples|^[2-9][0-9][0-9] samples");
}

static void end_spinner(struct child *target)
{
    kill(target->pid, SIGUSR1);
    ck_assert_int_eq(finish_program(target).status, 0);
}

START_TEST(keys_lead_to_lines_callers_threads_and_events)
{
    start_terminal();
    struct child target = start_waiting_spinner();
    attach(&target, "");
    spin(&target);
    await_screen(" 0 lost, whole stacks (100|9[0-9])");
    ck_assert_double_gt(await_screen(FIGURES " tasks +spin_ms$"), 80);
    press("l");
    await_screen("^Lines of spin_ms");
    await_screen("tasks_spin.h:[0-9]+ +spin_ms +for \\(int i = 0");
    press("Left", "c");
    await_screen("^Callers of spin_ms\n.*\n.* spin_as$");
    press("Enter");
    await_screen("^Callers of spin_as\n.*\n.* spin_on_signal$");
    press("f", "s", "End", "PPage", "Down", "Up", "t");
    await_screen("^Threads\n.*\\*Total.*\n.* spinner \\([0-9]+\\)");
    press("Enter");
    await_screen("^Functions in thread spinner");
    press("a", "e");
    await_screen("page-faults:u \\(2 of 2\\).*\n.*\nFunctions$");
    press("h");
    await_screen("the next event");
    press("x", "e", "p");
    await_screen("\\[paused]  cpu-clock");
    press("r");
    await_screen("^0 samples in");
    press("q");
    await_restored_terminal(0);
    end_spinner(&target);
    end_terminal();
}

START_TEST(a_signal_restores_the_terminal_and_spares_the_target)
{
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP};
    start_terminal();
    struct child target = start_waiting_spinner();
    pid_t top = attach(&target, "");
    if (signals[_i] == SIGINT)
        press("C-c");
    else
        kill(top, signals[_i]);
    await_restored_terminal(0);
    ck_assert_int_eq(kill(target.pid, SIGUSR1), 0);
    await_output(&target, "spun");
    end_spinner(&target);
    end_terminal();
}

START_TEST(it_survives_a_suspension_and_any_size_and_ends_with_its_target)
{
    start_terminal();
    struct child target = start_waiting_spinner();
    attach(&target, _i ? "NO_COLOR=1" : "");
    spin(&target);
    await_screen("spin_ms$");
    press("Down", "p");
    await_screen("paused");
    press("C-z");
    await_restored_terminal(128 + SIGTSTP);
    type_line("fg");
    await_screen("^q quit");
    ck_assert_int_eq(strstr(TMUX("capture-pane", "-p", "-e").out, "\033[31m") == NULL, _i);
    TMUX("resize-window", "-x", "1", "-y", "1");
    press("h", "End", "x", "l", "NPage", "f", "s");
    TMUX("resize-window", "-x", "24", "-y", "5");
    await_screen("^ +Self +\\*Total Samples\n.*%");
    TMUX("resize-window", "-x", "100", "-y", "40");
    await_screen("^sprof top(.*\n){39}q quit");
    end_spinner(&target);
    await_screen("^cpu-clock:u: [0-9]+ samples");
    await_restored_terminal(0);
    end_terminal();
}

START_TEST(a_command_leaves_its_output_and_status)
{
    start_terminal();
    type_line(TOP CLOCK "sh -c 'cat; \"$TASKS\" split; echo warning >&2; exit 3'");
    await_restored_terminal(3);
    await_screen("^heavy [0-9]+\nwarning\ncpu-clock:u: [0-9]+ samples in .*, 0 lost");
    end_terminal();
}

/* Without its inlined functions, the two parts head the table, whatever else got a sample. */
START_TEST(the_last_table_has_the_known_shares)
{
    start_terminal();
    run_ok(ARGV("objcopy", "--strip-debug", TASKS, "tasks"));
    start_counting_stolen_time();
    type_line(TOP CLOCK "--depth 0 -F " SHARE_RATE " ./tasks split");
    await_screen("^heavy [0-9]+\ncpu-clock:u: ");
    await_restored_terminal(0);
    double share = await_screen("% +([0-9.]+)% .* tasks +heavy$");
    ck_assert_double_eq_tol(share, 70, share_tolerance(500));
    end_terminal();
}

START_TEST(with_the_wall_clock_it_opens_on_the_waits)
{
    start_terminal();
    type_line(TOP "--wall \"%s\" mixed 20000", WORKLOAD("waits"));
    await_screen(FIGURES " lock ledger_lock +contend < work$");
    press("f");
    await_screen("^Functions\n.*\n.* libc.so.6 ");
    press("e");
    await_screen("^Functions\n.*\n.* waits +spin$");
    press("w");
    await_screen("^Waits\n");
    press("C-c");
    end_terminal();
}

START_TEST(a_command_runs_on_after_q)
{
    start_terminal();
    ck_assert_int_eq(mkfifo("gate", 0600), 0);
    type_line("echo piped | " TOP CLOCK "sh -c 'cat; cat gate; exit 4'");
    await_screen("^[0-9]+ samples? in");
    press("q");
    await_screen("runs on, and Ctrl-C ends it\npiped$");
    if (_i) {
        press("C-c");
        await_restored_terminal(128 + SIGINT);
    } else {
        put_text_file("gate", "later\n");
        await_restored_terminal(4);
        await_screen("^piped\nlater$");
    }
    end_terminal();
}

START_TEST(long_output_is_saved_whole_and_short_output_leaves_no_file)
{
    start_terminal();
    ck_assert_int_eq(mkdir("tmp", 0700), 0);
    /* Opening it anew would empty a file. */
    type_line("TMPDIR=tmp " TOP CLOCK "sh -c 'echo one; echo two >/dev/stderr'");
    await_restored_terminal(0);
    await_screen("^one\ntwo$");
    ck_assert_str_eq(run_ok(ARGV("ls", "-A", "tmp")).out, "");

    type_line("TMPDIR=tmp " TOP CLOCK "seq -f %%0100.0f 30000");
    await_screen("^0+30000\nsprof: .* all of it is in tmp/sprof-top-[0-9]+.log$");
    await_restored_terminal(0);
    run_ok(ARGV("sh", "-c", "seq -f %0100.0f 30000 | cmp - tmp/*"));
    end_terminal();
}

START_TEST(output_is_shown_after_sprof_has_gone)
{
    start_terminal();
    ck_assert_int_eq(mkfifo("gate", 0600), 0);
    type_line(TOP CLOCK "sh -c 'echo early; cat gate & %s'", _i ? "kill -9 $PPID" : "exit");
    await_screen("early$");
    await_screen(_i ? "\\[137]>" : "\\[0]> *$");
    put_text_file("gate", "late words\n");
    await_screen("late words$");
    end_terminal();
}

START_TEST(hostile_names_stay_text)
{
    start_terminal();
    run_ok(ARGV("cp", WORKLOAD("tasks"), "\033[2J%s\xff\xc3\xa9.x"));
    type_line(TOP CLOCK "sh -c './*.x spin 100; exec sleep 60'");
    await_screen(FIGURES " \\\\x1b\\[2J%s\\\\xff\xc3\xa9.x +spin_ms$");
    press("C-c");
    await_restored_terminal(128 + SIGINT);
    end_terminal();
}

START_TEST(an_error_leaves_the_terminal_alone)
{
    start_terminal();
    type_line(TOP "./absent");
    await_restored_terminal(127);
    await_screen("^sprof: cannot run ./absent");
    type_line("TERM=dumb " TOP "true");
    await_restored_terminal(1);
    await_screen("^sprof: top cannot draw on a terminal of type \"dumb\"");
    end_terminal();
}

START_TEST(it_refuses_without_a_terminal_or_with_wrong_options)
{
    struct outcome outcome = run_program(SPROF("top", "echo", "ran"));
    ck_assert_int_eq(outcome.status, 1);
    ck_assert_str_eq(outcome.out, "");
    assert_contains(outcome.err, "needs a terminal");
    static const char *const wrong[] = {"--rotate=1s", "-ofile", "-d1ms", "--window=2h", "-F0"};
    for (size_t i = 0; i < sizeof(wrong) / sizeof(*wrong); i++) {
        outcome = run_program(SPROF("top", wrong[i], "true"));
        ck_assert_int_eq(outcome.status, 2);
        assert_contains(outcome.err, "see sprof top --help");
    }
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, keys_lead_to_lines_callers_threads_and_events);
    tcase_add_loop_test(tests, a_signal_restores_the_terminal_and_spares_the_target, 0, 3);
    tcase_add_loop_test(tests, it_survives_a_suspension_and_any_size_and_ends_with_its_target, 0,
                        2);
    tcase_add_test(tests, a_command_leaves_its_output_and_status);
    tcase_add_test(tests, the_last_table_has_the_known_shares);
    tcase_add_test(tests, with_the_wall_clock_it_opens_on_the_waits);
    tcase_add_loop_test(tests, a_command_runs_on_after_q, 0, 2);
    tcase_add_test(tests, long_output_is_saved_whole_and_short_output_leaves_no_file);
    tcase_add_loop_test(tests, output_is_shown_after_sprof_has_gone, 0, 2);
    tcase_add_test(tests, hostile_names_stay_text);
    tcase_add_test(tests, an_error_leaves_the_terminal_alone);
    tcase_add_test(tests, it_refuses_without_a_terminal_or_with_wrong_options);
}
