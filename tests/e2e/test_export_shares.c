/* Every export gives the report's shares when samples differ in weight. */
#include "analysis/synthetic.h"
#include "e2e/browser.h"
#include "harness/folded.h"

/* "rare" has a tenth of the samples, and three quarters of the weight. */
static void record_at_two_rates(void)
{
    struct synthetic *recording = synthetic_start("often.data");
    synthetic_add(recording, "main|often", 900);
    synthetic_finish(recording);
    recording = synthetic_start("rare.data");
    recording->generation++;
    recording->next.weight *= 27;
    synthetic_add(recording, "main|rare", 100);
    synthetic_finish(recording);
    json_t *report = run_json(SPROF("report", "--format", "json", "often.data", "rare.data"));
    ck_assert_double_eq(number_at(row_with(report, "function", "rare"), "self/cpu-clock/percent"),
                        75);
}

#define EXPORT(...) run_ok(SPROF("export", "often.data", "rare.data", "--format", __VA_ARGS__))

START_TEST(folded_stacks_are_weighed)
{
    ck_assert_double_eq(share_matching(EXPORT("folded").out, ";rare$"), 0.75);
}

START_TEST(pprof_reads_the_weights)
{
    EXPORT("pprof", "-o", "out");
    assert_contains(run_ok(ARGV("go", "tool", "pprof", "-top", "out")).out, "75.00%  rare\n");
}

START_TEST(callgrind_annotate_reads_the_weights)
{
    EXPORT("callgrind", "-o", "out");
    const char *table = run_ok(ARGV("callgrind_annotate", "out")).out;
    const char *row = strstr(table, "2,700,000,000 (75.00%)");
    ck_assert_msg(row, "%s", table);
    assert_contains((char *)keep(strndup(row, strcspn(row, "\n"))), ":rare");
}

START_TEST(the_page_shows_the_weights)
{
    EXPORT("html", "-o", "page.html");
    browser_open("page.html");
    assert_page_has("search('rare')", "75.0% in 1 function");
    browser_quit();
}

START_TEST(perf_script_has_the_weights_and_says_who_ignores_them)
{
    struct outcome script = EXPORT("perf-script");
    double weights[2] = {0};
    for (const char *at = script.out; (at = strstr(at, ": ")); at++)
        weights[strncmp(strstr(at, " (") - strlen("rare"), "rare", strlen("rare")) == 0] +=
            strtod(at + 1, NULL);
    ck_assert_double_eq(weights[1] / (weights[0] + weights[1]), 0.75);
    assert_contains(script.err, "Firefox Profiler and speedscope ignore the weights");
    assert_contains(script.err, "by 65 points");
    ck_assert_ptr_null(
        strstr(run_ok(SPROF("export", "rare.data", "--format", "perf-script")).err, "weights"));
}

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, record_at_two_rates, NULL);
    tcase_add_test(tests, folded_stacks_are_weighed);
    tcase_add_test(tests, pprof_reads_the_weights);
    tcase_add_test(tests, callgrind_annotate_reads_the_weights);
    tcase_add_test(tests, the_page_shows_the_weights);
    tcase_add_test(tests, perf_script_has_the_weights_and_says_who_ignores_them);
}
