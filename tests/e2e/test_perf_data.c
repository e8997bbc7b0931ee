/* Files that this machine's perf makes of a workload whose stacks are known. */
#include <stdio.h>
#include <string.h>

#include "harness/program.h"
#include "harness/suite.h"
#include "support/vec.h"

/* Without BPF events perf does not wait a second at its end. */
#define PERF_RECORD "perf record -N --no-bpf-event -e cpu-clock -F 999 "
#define DWARF "--call-graph dwarf,2048 "
#define PLAIN WORKLOAD("hard_stacks") " alloca 100"
#define FRAMED WORKLOAD("hard_stacks_fp") " alloca 100"
#define IN_KERNEL WORKLOAD("hard_stacks") " kernel 100; "
#define REPORT SPROF_PROGRAM " report --by function --no-inline --format json "

static json_t *report_after(const char *script)
{
    return run_json(ARGV("sh", "-ec", script));
}

static double percent(const json_t *report, const char *function, const char *path)
{
    const json_t *row = row_with(report, "function", function);
    return row ? number_at(row, path) : 0;
}

static void assert_known_answer(const json_t *report)
{
    ck_assert_double_ge(percent(report, "spin", "self/cpu-clock/percent"), 80);
    ck_assert_double_ge(percent(report, "run_alloca", "total/cpu-clock/percent"), 80);
    ck_assert_double_ge(number_at(json_array_get(json_object_get(report, "events"), 0), "count"),
                        80e6);
}

static const char *const scripts[] = {
    PERF_RECORD "-g " FRAMED "; " REPORT "perf.data",
    PERF_RECORD DWARF PLAIN "; " REPORT "perf.data",
    PERF_RECORD DWARF "-z " PLAIN "; " REPORT "perf.data",
    PERF_RECORD DWARF "-o - " PLAIN " | " REPORT "-",
    PERF_RECORD "-g -o - " FRAMED " | perf inject -b | " REPORT "-",
    PERF_RECORD "-g --buildid-mmap " FRAMED "; cat perf.data | " REPORT "-",
    "cp " WORKLOAD("hard_stacks") " app; " PERF_RECORD DWARF "./app alloca 100; "
                                  "mkdir -p \"root$PWD\"; mv app \"root$PWD\"; " REPORT
                                  "perf.data --symfs root",
};

START_TEST(each_way_of_recording_gives_the_known_answer)
{
    assert_known_answer(report_after(scripts[_i]));
}

/* The workload's shell ends the perf that started it. A small ring has been drained by then. */
START_TEST(a_killed_perf_leaves_a_file_that_reads)
{
    json_t *report = report_after(PERF_RECORD DWARF "-m 16 sh -c '" WORKLOAD(
        "hard_stacks") " alloca 300; "
                       "kill -KILL $PPID' || true; " REPORT "perf.data");
    ck_assert_double_ge(percent(report, "run_alloca", "total/cpu-clock/percent"), 70);
    assert_contains((char *)keep(json_dumps(report, 0)), "is unfinished");
}

START_TEST(a_rebuilt_program_gives_no_names)
{
    json_t *report = report_after(
        "cp " WORKLOAD("hard_stacks") " app; " PERF_RECORD "./app alloca 30; "
                                      "cp " WORKLOAD("hard_stacks_fp") " app; " REPORT "perf.data");
    ck_assert_ptr_nonnull(row_with(report, "module", "app"));
    ck_assert_ptr_null(row_with(report, "function", "spin"));
}

/* perf's own report is the witness, so this also holds where the kernel's symbols are hidden. */
START_TEST(the_running_kernel_has_the_names_that_perf_gives)
{
    json_t *report =
        report_after(_i == 0 ? PERF_RECORD IN_KERNEL REPORT "perf.data"
                             : PERF_RECORD "-z --buildid-mmap " IN_KERNEL REPORT "perf.data");
    const char *theirs = run_ok(ARGV("perf", "report", "--stdio", "--sort=symbol")).out;
    const char *kernel_row = strstr(theirs, "[k] ");
    char name[256];
    if (kernel_row && sscanf(kernel_row, "[k] %255[a-zA-Z_0-9.]", name) == 1 && name[0] != '0')
        ck_assert_msg(row_with(report, "function", name), "no %s", name);
    else
        ck_assert_ptr_nonnull(row_with(report, "function", "syscall"));
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, each_way_of_recording_gives_the_known_answer, 0,
                        SPROF_COUNT_OF(scripts));
    tcase_add_test(tests, a_killed_perf_leaves_a_file_that_reads);
    tcase_add_test(tests, a_rebuilt_program_gives_no_names);
    tcase_add_loop_test(tests, the_running_kernel_has_the_names_that_perf_gives, 0, 2);
}
