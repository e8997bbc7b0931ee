/* A browser is slow to start, so each test looks at many things. */
#include <stdio.h>
#include <unistd.h>

#include "analysis/synthetic.h"
#include "e2e/browser.h"
#include "harness/files.h"

#define FLAME_STATUS "textOf('#flame-status')"

static void export_and_open(void)
{
    run_ok(SPROF("export", "--format", "html", "-o", "page.html"));
    browser_open("page.html");
}

static void assert_table_is(const char *selector, const char *event, const char *const report[])
{
    char *expression;
    ck_assert_int_gt(
        asprintf(&expression, "differences('%s', %s, '%s')", selector, run_ok(report).out, event),
        0);
    assert_page_has(keep(expression), "");
}

#define REPORT(...) SPROF("report", "--format", "json", __VA_ARGS__)

/* 200 ms of samples: 100 of "first", then 100 of "second". Page faults follow. */
static void record_two_threads(void)
{
    struct synthetic *recording = synthetic_start("sprof.data");
    recording->thread.name = "first";
    synthetic_add(recording, "main|parse|lex", 60);
    synthetic_add(recording, "main|parse|parse|lex", 20);
    recording->thread.name = "first, renamed";
    synthetic_add(recording, "main|parse", 20);
    recording->thread.name = "second";
    recording->thread.tid++;
    synthetic_add(recording, "main|emit|libc.so!memcpy", 50);
    synthetic_add(recording, "main|lex", 40);
    recording->end = SPROF_STACK_CUT_COPY;
    synthetic_add(recording, "emit", 10);
    recording->end = SPROF_STACK_WHOLE;
    synthetic_event(recording, "page-faults", 0);
    recording->next.weight = 7;
    synthetic_add(recording, "main|emit", 3);
    recording->next.weight = 79;
    synthetic_add(recording, "main|grow", 1);
    synthetic_finish(recording);
}

static void check_flame_graph(void)
{
    browser_press("1");
    browser_press("ArrowDown");
    assert_page_has(FLAME_STATUS, "main: 95.0%, 190 samples");
    browser_press("ArrowRight");
    assert_page_has(FLAME_STATUS, "[truncated]: 5.0%, 10 samples");
    /* In the third row, main's callees are parse, emit and lex. */
    browser_drag("flame", 0.6, 0.6, 45);
    assert_page_has(FLAME_STATUS, "emit: 25.0%, 50 samples");
    assert_page_has("textOf('#detail h2')", "emit");
    browser_press("Enter");
    browser_drag("flame", 0.05, 0.05, 65);
    assert_page_has(FLAME_STATUS, "memcpy: 25.0%, 50 samples");
    browser_press("Escape");
    browser_drag("flame", 0.05, 0.05, 65);
    assert_page_has(FLAME_STATUS, "lex: 30.0%, 60 samples");

    assert_page_has("search('PARSE')", "50.0% matches");
    assert_page_has("search('/^(lex|parse)$/')", "70.0% matches");
    assert_page_has("search('/(/')", "0.0% matches");
    browser_press("Escape");

    browser_press("2");
    browser_press("ArrowDown");
    assert_page_has(FLAME_STATUS, "lex: 60.0%, 120 samples");
    browser_press("ArrowDown");
    assert_page_has(FLAME_STATUS, "parse: 40.0%, 80 samples");
}

static void check_tables(void)
{
    browser_press("3");
    assert_page_has("rowsOf('#table-view', 'Function', 'Self', 'Total')",
                    "lex 60.0% 60.0%, memcpy 25.0% 25.0%, parse 10.0% 50.0%, emit 5.0% 30.0%, "
                    "main - 95.0%");
    browser_json("clickOn('#table-view th button', 'Function')");
    assert_page_has("rowsOf('#table-view', 'Function')", "emit, lex, main, memcpy, parse");
    browser_json("clickOn('#table-view tbody tr', 'parse')");
    assert_page_has("rowsOf('#callers', 'Function', 'Total')", "main 50.0%, parse 10.0%");
    assert_table_is("#callers", "cpu-clock", REPORT("--callers", "parse"));
    assert_table_is("#callees", "cpu-clock", REPORT("--callees", "parse"));
    assert_page_has("search('libc')", "1 of 5 rows");
    browser_press("Escape");
}

static void check_selection(void)
{
    browser_json("clickOn('.lane', 'first, renamed')");
    assert_contains(browser_text("textOf('#selection')"), "1 thread: 100 samples");
    browser_json("clickOn('.lane', 'second')");
    assert_table_is("#table-view", "cpu-clock", REPORT("--thread", "second"));
    browser_drag("lanes", 0.3, 0.6, 25);
    const char *range = browser_text("textOf('#selection').match(/\\d\\.\\d+/g).join()");
    assert_table_is("#table-view", "cpu-clock", REPORT("--thread", "second", "--time", range));
    browser_json("clickOn('.lane', 'All 2 threads')");
    assert_table_is("#table-view", "cpu-clock", REPORT("--time", range));
    assert_table_is("#callees", "cpu-clock", REPORT("--time", range, "--callees", "parse"));
    browser_press("Escape");
    browser_press("e");
    assert_page_has("rowsOf('#table-view', 'Function', 'Total', 'Samples')",
                    "emit 21.0% 3, grow 79.0% 1, main 100.0% 0");
}

START_TEST(every_view_shows_the_known_costs)
{
    record_two_threads();
    export_and_open();
    assert_contains(browser_text("textOf('#summary')"), "200 samples of cpu-clock");
    assert_contains(browser_text("textOf('#summary')"), "whole stacks 95.0%");
    check_flame_graph();
    check_tables();
    check_selection();

    /* An event may have no samples at all. */
    run_ok(SPROF("export", "--format", "html", "--thread", "first", "-e", "page-faults", "-o",
                 "empty.html"));
    browser_open("empty.html");
    browser_press("3");
    assert_page_has("rowsOf('#table-view', 'Function')", "");
    browser_quit();
}

START_TEST(a_real_profile_has_the_numbers_of_the_report)
{
    run_ok(SPROF("record", "-e", "cpu-clock", "-F", "4999", "--", (WORKLOAD("one_inline"))));
    /* So that the report has the page's kernel addresses. */
    run_ok(SPROF("pack", "-o", "sprof.data"));
    export_and_open();
    static const char *const views[][2] = {{"3", "function"}, {"4", "line"}, {"5", "block"}};
    for (size_t i = 0; i < SPROF_COUNT_OF(views); i++) {
        browser_press(views[i][0]);
        assert_table_is("#table-view", "cpu-clock", REPORT("--by", views[i][1]));
    }

    const json_t *hottest =
        json_array_get(json_object_get(run_json(REPORT("--by", "line")), "rows"), 0);
    browser_press("4");
    browser_press("Enter");
    assert_page_has("textOf('.source [aria-current] .code').trim()",
                    json_string_value(json_object_get(hottest, "source")));
    assert_page_has("textOf('.source [aria-current] td')",
                    browser_text("textOf('#table-view tbody td')"));

    run_ok(SPROF("record", "-e", "cpu-clock", "--", (WORKLOAD("own_lines"))));
    export_and_open();
    /* Most of its time is in templates, which only the shortened names spell so. */
    ck_assert_double_gt(strtod(browser_text("search('<...>')"), NULL), 50);
    run_ok(SPROF("export", "--format", "html", "--own-code", "-o", "own.html"));
    browser_open("own.html");
    browser_press("4");
    assert_table_is("#table-view", "cpu-clock", REPORT("--own-code", "--by", "line"));
    browser_quit();
}

START_TEST(hostile_names_stay_text)
{
    static const char *const names[] = {"</script><script>document.title='x'</script>",
                                        "<img src=x onerror=alert(1)>", "\"'\\&amp;{{data}}",
                                        "__proto__", "caf\xc3\xa9<T>(int)"};
    struct synthetic *recording = synthetic_start("sprof.data");
    recording->thread.name = "<!--<script>";
    for (unsigned i = 0; i < SPROF_COUNT_OF(names); i++)
        synthetic_add(recording, names[i], 10 - i);
    synthetic_add(recording, "<b>.so!bad\xff\n", 2);
    synthetic_add(recording, "app!<!--<script>", 1);
    synthetic_finish(recording);
    export_and_open();

    browser_press("3");
    for (size_t i = 0; i < SPROF_COUNT_OF(names); i++) {
        browser_press("Enter");
        assert_page_has("textOf('#detail h2')", names[i]);
        browser_press("ArrowDown");
    }
    assert_contains(browser_text("rowsOf('#table-view', 'Function', 'Module')"),
                    "bad\\xff\\x0a <b>.so, <!--<script> app");
    assert_contains(browser_text("textOf('.lane')"), "<!--<script>");
    assert_page_has("`${document.scripts.length} ${document.images.length} ${document.title}`",
                    "2 0 sprof.data - sprof");
    assert_contains(browser_text("document.querySelector('[http-equiv]').content"),
                    "default-src 'none'; script-src 'sha256-");
    browser_quit();
}

static void record_run(const char *path, const char *hot_stack, unsigned hot_samples)
{
    struct synthetic *recording = synthetic_start(path);
    /* With one start, they would be copies of each other. */
    recording->run.tallies[SPROF_RUN_START_NS].value -= (unsigned char)path[1];
    synthetic_add(recording, hot_stack, hot_samples);
    synthetic_add(recording, "main|steady", 400);
    synthetic_finish(recording);
}

START_TEST(a_diff_shows_absolute_costs_and_verdicts)
{
    record_run("a1", "main|</script>", 995);
    record_run("a2", "main|</script>", 1005);
    record_run("b1", "main|new", 200);
    record_run("b2", "main|new", 200);
    record_run("b3", "main|new", 200);
    run_ok(SPROF("diff", "--format", "html", "-o", "diff.html", "--before", "a1", "a2", "--after",
                 "b1", "b2", "b3"));
    browser_open("diff.html");
    assert_contains(browser_text("textOf('#summary')"), "1.40 s → 600 ms, -57.1%");
    assert_page_has("rowsOf('#detail', 'Function', 'Before', 'After', 'Verdict')",
                    "</script> 1.00 s 0 less, new 0 200 ms more, steady 400 ms 400 ms noise");
    browser_drag("flame", 0.1, 0.1, 45);
    assert_page_has(FLAME_STATUS, "</script>: 1 s → 0, -1 s (-100.0%)");
    browser_press("ArrowRight");
    assert_page_has(FLAME_STATUS, "steady: 400 ms → 400 ms, +0 (+0.0%)");
    assert_page_has("textOf('#detail [aria-current] .rest')", "steady");
    assert_page_has("hueAt('flame', 0.45, 45) + hueAt('flame', 0.98, 45)", "bluered");
    browser_press("e");
    browser_drag("flame", 0.7, 0.7, 45);
    assert_page_has(FLAME_STATUS, "new: 0 → 200 ms, +200 ms (new)");

    run_ok(SPROF("diff", "--format", "html", "--top", "1", "-o", "top.html", "a1", "b1"));
    browser_open("top.html");
    assert_contains(browser_text("textOf('#summary')"), "2 of 3 functions changed");
    browser_quit();

    assert_contains(run_program(SPROF("diff", "--format", "html", "-o", "a1", "a1", "b1")).err,
                    "a1 is a recording");
    ck_assert_int_eq(
        run_program(SPROF("diff", "--format", "html", "--by", "line", "a1", "b1")).status, 2);
}

START_TEST(a_refusal_leaves_the_old_file)
{
    record_two_threads();
    put_text_file("old", "precious");
    ck_assert_int_eq(run_program(SPROF("export", "--format", "bolt", "-o", "old")).status, 1);
    ck_assert_str_eq(file_contents("old", NULL), "precious");
    ck_assert_int_eq(run_program(SPROF("export", "--format", "bolt", "-o", "new")).status, 1);
    ck_assert_int_ne(access("new", F_OK), 0);

    assert_contains(run_program(SPROF("export", "--format", "html", "-o", "/dev/full")).err,
                    "cannot write /dev/full: No space left");
    assert_contains(run_program(SPROF("export", "--format", "html", "-o", "no/page.html")).err,
                    "cannot create no/page.html: No such file");
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, every_view_shows_the_known_costs);
    tcase_add_test(tests, a_real_profile_has_the_numbers_of_the_report);
    tcase_add_test(tests, hostile_names_stay_text);
    tcase_add_test(tests, a_diff_shows_absolute_costs_and_verdicts);
    tcase_add_test(tests, a_refusal_leaves_the_old_file);
}
