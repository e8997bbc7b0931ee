/* Disassembly on arm64, through `sprof annotate` and `--by block`. */
#include <stdlib.h>

#include "guest/guest.h"
#include "harness/lines.h"

static void record_split(void)
{
    run_ok(SPROF("record", "-e", "cycles:u", "-c", "1000003", SPLIT("functions")));
}

START_TEST(a_loop_has_its_arrow_and_its_samples)
{
    record_split();
    const char *text = run_ok(SPROF("annotate", "heav", "--all")).out;
    const char *head = line_with(text, "subs   x9, x9, #1");
    const char *tail = line_with(text, "b.ne ");
    assert_contains(head, "╭→");
    assert_contains(tail, "╰─");
    ck_assert_double_eq_tol(strtod(head, NULL) + strtod(tail, NULL), 100, 1);
    ck_assert_uint_eq(strtoull(strstr(head, "0x"), NULL, 16),
                      strtoull(strrchr(tail, '#') + 1, NULL, 16));
    assert_contains(text, "  ret\n");
}

START_TEST(calls_have_their_names_and_costs)
{
    record_split();
    const char *text = run_ok(SPROF("annotate", "by_functions")).out;
    assert_contains(line_with(text, "→ heavy"), " bl ");
    ck_assert_double_eq_tol(strtod(strstr(text, "→ heavy, ") + strlen("→ heavy, "), NULL), 70, 1);
    ck_assert_double_eq_tol(strtod(strstr(text, "→ light, ") + strlen("→ light, "), NULL), 30, 1);
}

START_TEST(each_loop_is_a_block)
{
    record_split();
    json_t *report = run_json(SPROF("report", "--by", "block", "--format", "json"));
    const json_t *heavy = row_with(report, "function", "heavy");
    ck_assert_double_eq(number_at(heavy, "instructions"), 2);
    ck_assert_double_eq_tol(number_at(heavy, "self/cycles:u/percent"), 70, 1);
    ck_assert_double_eq(number_at(row_with(report, "function", "light"), "instructions"), 2);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_loop_has_its_arrow_and_its_samples);
    tcase_add_test(tests, calls_have_their_names_and_costs);
    tcase_add_test(tests, each_loop_is_a_block);
}
