/* What `sprof report` makes of a workload that spends 70% in one place and 30% in another. */
#include "guest/guest.h"
#include "harness/folded.h"

#define PERCENT "self/cycles/percent"
#define REPORT(view) run_json(SPROF("report", "--by", view, "--format", "json"))
/* The kernel takes a sample or three: of 800, those come nowhere near a point. */
#define LONG_SPLIT(how) (WORKLOAD("split")), how, "400000000"
#define RECORD(how) SPROF("record", "-e", "cycles", "-c", "1000003", LONG_SPLIT(how))

static void assert_split_by_function(const char *percent)
{
    json_t *report = REPORT("function");
    ck_assert_double_eq_tol(number_at(row_with(report, "function", "heavy"), percent), 70, 1);
    ck_assert_double_eq_tol(number_at(row_with(report, "function", "light"), percent), 30, 1);
}

START_TEST(functions_get_their_shares_and_whole_stacks)
{
    const char *folded = record_folded(RECORD("functions"));
    assert_split_by_function(PERCENT);
    assert_share(folded, MAIN "by_functions;heavy$", 0.69);
    assert_share(folded, MAIN "by_functions;light$", 0.29);
    ck_assert_double_ge(number_at(REPORT("function"), "summary/stacks_complete"), 0.99);
}

START_TEST(a_frequency_gives_the_same_shares)
{
    run_ok(SPROF("record", LONG_SPLIT("functions")));
    assert_split_by_function(PERCENT);
}

START_TEST(lines_get_their_shares)
{
    char *second_line;
    long first_line = strtol(run_ok(RECORD("lines")).out, &second_line, 10);
    json_t *report = REPORT("line");
    ck_assert_double_eq(number_at(report, "rows/0/line"), first_line);
    ck_assert_double_eq_tol(number_at(report, "rows/0/" PERCENT), 70, 1);
    ck_assert_double_eq(number_at(report, "rows/1/line"), atol(second_line));
    ck_assert_double_eq_tol(number_at(report, "rows/1/" PERCENT), 30, 1);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, functions_get_their_shares_and_whole_stacks);
    tcase_add_test(tests, a_frequency_gives_the_same_shares);
    tcase_add_test(tests, lines_get_their_shares);
}
