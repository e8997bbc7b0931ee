/* callgrind_annotate must find in the export what sprof's own report says. */
#include <ctype.h>
#include <stdio.h>

#include "analysis/synthetic.h"
#include "e2e/built.h"
#include "harness/lines.h"

static const char *read_export(const char *label, const char *inclusive)
{
    char show[64];
    (void)snprintf(show, sizeof(show), "--show=%s", label);
    struct outcome read = run_ok(ARGV("callgrind_annotate", "--auto=no", "--threshold=100",
                                      "--show-percs=no", show, inclusive, "out.callgrind"));
    ck_assert_str_eq(read.err, "");
    return read.out;
}

/* The number, with commas, that starts the line. */
static double cost_in(const char *text, const char *part)
{
    double cost = 0;
    for (const char *at = line_with(text, part); *at && strchr(" ,0123456789", *at); at++)
        cost = isdigit(*at) ? cost * 10 + (*at - '0') : cost;
    return cost;
}

/* `field` is "count" or "samples". */
static void assert_as_reported(const json_t *report, size_t event, const char *label,
                               const char *field)
{
    const json_t *summary = json_array_get(json_object_get(report, "events"), event);
    const char *name = json_string_value(json_object_get(summary, "name"));
    const char *selves = read_export(label, "--inclusive=no");
    const char *totals = read_export(label, "--inclusive=yes");
    ck_assert_double_eq(cost_in(selves, "PROGRAM TOTALS"), number_at(summary, field));
    size_t index;
    const json_t *row;
    json_array_foreach(json_object_get(report, "rows"), index, row)
    {
        char part[256];
        (void)snprintf(part, sizeof(part), ":%s [",
                       json_string_value(json_object_get(row, "function")));
        const json_t *self = json_object_get(json_object_get(row, "self"), name);
        const json_t *total = json_object_get(json_object_get(row, "total"), name);
        if (number_at(self, field) > 0)
            ck_assert_double_eq(cost_in(selves, part), number_at(self, field));
        if (number_at(total, field) > 0)
            ck_assert_double_eq(cost_in(totals, part), number_at(total, field));
    }
}

static json_t *export_and_report(void)
{
    assert_contains(run_ok(SPROF("export", "--format", "callgrind", "-o", "out.callgrind")).err,
                    "call counts are samples");
    return report_by("function", "sprof.data");
}

START_TEST(recursion_and_cut_stacks_keep_their_totals)
{
    struct synthetic *recording = synthetic_start("sprof.data");
    synthetic_add(recording, "main|walk|walk|walk", 7);
    synthetic_add(recording, "main|walk|visit|walk|visit|libc.so!memcpy", 5);
    synthetic_add(recording, "main|visit|walk", 3);
    synthetic_add(recording, "visit", 1);
    synthetic_event(recording, "cache-misses:u", 0);
    synthetic_add(recording, "main|walk|visit", 11);
    recording->end = SPROF_STACK_CUT_COPY;
    synthetic_add(recording, "walk|walk|visit", 2);
    synthetic_finish(recording);
    json_t *report = export_and_report();
    assert_as_reported(report, 0, "CpuClock", "count");
    assert_as_reported(report, 1, "CacheMissesUSamples", "samples");
    ck_assert_double_eq(
        cost_in(read_export("CacheMissesUSamples", "--inclusive=yes"), ":[truncated]"), 2);
}

START_TEST(a_real_program_with_inlines_keeps_its_totals)
{
    build_spinner("app", "spin", "-g");
    run_ok(SPROF("record", "-e", "cpu-clock:u", "--depth", "1", "./app", "100"));
    json_t *report = export_and_report();
    ck_assert_double_gt(total_percent(report, "step"), 0);
    assert_as_reported(report, 0, "CpuClockU", "count");
}

/* The source lies in the reader's folder, whose paths it shortens in some places only. */
START_TEST(calls_from_the_same_file_and_from_another_add_up)
{
    put_text_file("work.c", "#include <time.h>\n"
                            "__attribute__((noipa)) void work(long ms) {\n"
                            "    while (clock() < ms * 1000)\n"
                            "        for (volatile int i = 0; i < 200000; i++);\n"
                            "}\n"
                            "void near(void) { work(30); }\n");
    put_text_file("main.c", "void work(long), near(void);\n"
                            "int main(void) { near(); work(60); }\n");
    run_ok(ARGV("gcc", "-g", "work.c", "main.c", "-o", "app"));
    run_ok(SPROF("record", "-e", "cpu-clock:u", "./app"));
    double total =
        number_at(row_with(export_and_report(), "function", "work"), "total/cpu-clock:u/count");
    const char *rest = read_export("CpuClockU", "--inclusive=yes");
    assert_contains(rest, "work.c:work");
    for (const char *end; (end = strchr(rest, '\n')) != NULL; rest = end + 1) {
        const char *line = keep(strndup(rest, end - rest));
        if (strstr(line, "work.c:work"))
            ck_assert_double_eq(cost_in(line, ":work"), total);
    }
}

START_TEST(names_stay_names)
{
    struct synthetic *recording = synthetic_start("sprof.data");
    synthetic_add(recording, "(1)|(2) two|evil\nfn=forged\n0x1 1 999", 3);
    synthetic_event(recording, "cpu_clock", 0);
    synthetic_add(recording, "(1)", 1);
    synthetic_event(recording, "1\nevents: é", 0);
    synthetic_add(recording, "(1)", 1);
    synthetic_finish(recording);
    export_and_report();
    const char *text = read_export("CpuClockSamples", "--inclusive=yes");
    assert_contains(text,
                    "CpuClock CpuClock2 Events CpuClockSamples CpuClockSamples2 EventsSamples");
    ck_assert_double_eq(cost_in(text, ":(1) ["), 3);
    ck_assert_double_eq(cost_in(text, ":(2) two ["), 3);
    ck_assert_double_eq(cost_in(text, ":evil\\x0afn=forged\\x0a0x1 1 999 ["), 3);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, recursion_and_cut_stacks_keep_their_totals);
    tcase_add_test(tests, a_real_program_with_inlines_keeps_its_totals);
    tcase_add_test(tests, calls_from_the_same_file_and_from_another_add_up);
    tcase_add_test(tests, names_stay_names);
}
