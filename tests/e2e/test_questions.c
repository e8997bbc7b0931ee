/* Everyday questions about a made-up build, in sprof's words and in perf's. */
#include <sys/stat.h>

#include "analysis/synthetic.h"
#include "e2e/tmux.h"

static void record_build(void)
{
    struct synthetic *recording = synthetic_start("sprof.data");
    ck_assert(sprof_run_note(&recording->run, "sampling cpu-clock in place of cycles: this machine "
                                              "exposes no hardware counters (a VM?)"));
    recording->thread = (struct sprof_thread){10, 10, "cc1", "cc1"};
    synthetic_add(recording, "cc1!main|cc1!parse_expression|libc.so!copy", 500);
    synthetic_add(recording, "cc1!main|cc1!emit", 199);
    synthetic_add(recording, "cc1!main|libc.so!rare", 1);
    for (int32_t pid = 100; pid < 200; pid++) {
        recording->thread = (struct sprof_thread){pid, pid, "sed", "sed"};
        synthetic_add(recording, "sed!main|sed!parse_script|sed!copy", 3);
    }
    synthetic_finish(recording);
}

#define output_of(...) run_ok(SPROF(__VA_ARGS__)).out

START_TEST(commands_gather_their_processes)
{
    const json_t *report = run_json(SPROF("report", "--by", "command", "--format", "json"));
    ck_assert_str_eq(rows_in_brief(report, "process"), "cc1 700/700, sed 300/300");
    ck_assert_str_eq(rows_in_brief(report, "processes"), "1 700/700, 100 300/300");
    assert_contains(output_of("report"), " Self  Command\n70.0%  cc1\n30.0%  sed\n");
    ck_assert_ptr_null(strstr(output_of("report", "--comms", "sed"), "Command"));
}

START_TEST(the_default_screen_leaves_out_what_says_nothing)
{
    const char *screen = output_of("report");
    assert_contains(screen, "1000 samples of cpu-clock (no hardware counters) in 1.00 s\n");
    ck_assert_ptr_null(strstr(screen, "\n! "));
    ck_assert_ptr_null(strstr(screen, "rare"));
    assert_contains(output_of("report", "--top", "9"), "rare");
    ck_assert_str_eq(run_ok(SPROF("export", "--format", "folded")).err, "");
    assert_contains(output_of("report", "--format", "json"), "in place of cycles");
}

START_TEST(callers_take_a_part_of_a_name_and_tell_of_merging)
{
    assert_contains(output_of("report", "--callers", "expr"), "Callers of parse_expression,");
    assert_contains(
        output_of("report", "--callers", "copy"),
        "2 modules have a function called copy, and the rows are of them all: libc.so, sed");
    struct outcome unsure = run_program(SPROF("report", "--callees", "parse"));
    ck_assert_int_eq(unsure.status, 1);
    assert_contains(unsure.err, "parse_script");
    assert_contains(unsure.err, "matches 2 functions");
}

START_TEST(the_words_of_perf_mean_the_same)
{
    ck_assert_str_eq(output_of("report", "--stdio", "--no-children", "--sort", "dso,sym"),
                     output_of("report", "--by", "function"));
    ck_assert_str_eq(output_of("report", "--children", "-s", "dso"),
                     output_of("report", "--order", "total", "--by", "module"));
    ck_assert_str_eq(
        output_of("report", "--sort=comm", "--dsos", "sed,libc.so"),
        output_of("report", "--by", "command", "--module", "sed", "--module", "libc.so"));
    assert_contains(output_of("report", "-n"), "50.0%  50.0%      500  libc.so  copy");
    assert_contains(run_ok(SPROF("report", "--sort", "comm,dso,symbol")).err, "not split by comm");
    ck_assert_int_eq(run_program(SPROF("report", "--sort", "mem")).status, 2);
    ck_assert_str_eq(output_of("script", "-i", "sprof.data"),
                     output_of("export", "--format", "perf-script"));
    run_ok(SPROF("export", "-o", "page.html"));
    assert_contains(run_ok(ARGV("head", "-c", "200", "page.html")).out, "<html");
    ck_assert_int_eq(run_program(SPROF("export", "-o", "page")).status, 2);
}

START_TEST(a_slow_command_shows_its_progress_and_leaves_no_trace)
{
    ck_assert_int_eq(mkfifo("slow", 0600), 0);
    start_terminal();
    type_line("$SPROF report --by command slow");
    await_screen("^sprof: reading \\([0-9]+ s\\)$");
    run_ok(ARGV("cp", "sprof.data", "slow"));
    await_screen("^1000 samples of cpu-clock");
    ck_assert_ptr_null(strstr(TMUX("capture-pane", "-p").out, "reading"));
    end_terminal();
}

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, record_build, NULL);
    tcase_add_test(tests, commands_gather_their_processes);
    tcase_add_test(tests, the_default_screen_leaves_out_what_says_nothing);
    tcase_add_test(tests, callers_take_a_part_of_a_name_and_tell_of_merging);
    tcase_add_test(tests, the_words_of_perf_mean_the_same);
    tcase_add_test(tests, a_slow_command_shows_its_progress_and_leaves_no_trace);
}
