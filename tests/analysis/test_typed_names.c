#include "analysis/synthetic.h"

START_TEST(names_match_as_they_are_shown_or_without_modifiers)
{
    struct synthetic *recording = synthetic_start("sprof.data");
    synthetic_add(recording, "idle", 5);
    recording->thread.name = "W\xf6rker";
    synthetic_add(recording, "work", 2);
    synthetic_event(recording, "page-faults/period=1/", 0);
    synthetic_add(recording, "touch", 3);
    synthetic_event(recording, "cycles:u", 0);
    synthetic_event(recording, "cycles:k", 0);
    synthetic_finish(recording);

    ck_assert_str_eq(export_text(INPUT(.threads = STRINGS("W\\xf6rker")), "folded"), "work 2\n");
    ck_assert_str_eq(export_text(INPUT(.event = "page-faults"), "folded"), "touch 3\n");
    assert_contains(report_error(INPUT(.event = "cycles"), OPTIONS()), "cycles:u, cycles:k");
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, names_match_as_they_are_shown_or_without_modifiers);
}
