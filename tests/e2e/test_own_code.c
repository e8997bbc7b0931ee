#include "e2e/built.h"
#include "e2e/recorded.h"

#define SOURCES SPROF_SOURCE_DIR "/tests/workloads/own_lines"
#define SORTING (SOURCES "/sorting")
#define SELF "self/cpu-clock/percent"
#define TOLERANCE share_tolerance(1200)

static void record(const char *ms)
{
    start_counting_stolen_time();
    run_ok(SPROF("record", "-e", "cpu-clock", "-F", SHARE_RATE, "--", (WORKLOAD("own_lines")), ms));
}

static double self_where(const json_t *report, const char *field, const char *part)
{
    double sum = 0;
    size_t i;
    json_t *row;
    json_array_foreach(json_object_get(report, "rows"), i, row)
    {
        const char *text = json_string_value(json_object_get(row, field));
        sum += text && strstr(text, part) ? number_at(row, SELF) : 0;
    }
    return sum;
}

static json_t *own_view(const char *view)
{
    return run_json(SPROF("report", "--own-code", "--by", view, "--format", "json"));
}

START_TEST(charges_library_code_to_own_lines_in_every_view)
{
    record("1200");
    ck_assert_double_lt(self_where(report_by("line", "sprof.data"), "file", SOURCES), 15);
    json_t *lines = own_view("line");
    ck_assert_double_eq_tol(self_where(lines, "source", "SORTING"), 50, TOLERANCE);
    ck_assert_double_eq_tol(self_where(lines, "source", "COUNTING"), 30, TOLERANCE);
    ck_assert_double_eq_tol(self_where(lines, "source", "CLEARING"), 20, TOLERANCE);
    const char *const views[] = {"function", "file", "instruction", "block"};
    for (size_t i = 0; i < 4; i++)
        ck_assert_double_eq_tol(self_where(own_view(views[i]), "file", "/sorting/work.cc"),
                                self_where(lines, "file", "/sorting/work.cc"), 0.5);
    ck_assert_double_gt(self_where(own_view("module"), "module", "own_lines"), 95);

    const char *folded = run_ok(SPROF("export", "--own-code", "--format", "folded")).out;
    assert_contains(folded, "main;repeat;sort_numbers ");
    ck_assert_ptr_null(strstr(folded, ";sort_numbers;"));
    const char *script = run_ok(SPROF("export", "--own-code", "--format", "perf-script")).out;
    assert_contains(script, "sort_numbers");
    ck_assert_ptr_null(strstr(script, "introsort"));
}
END_TEST

START_TEST(default_screen_offers_it_and_tells_namesakes_apart)
{
    record("300");
    assert_contains(run_ok(SPROF("report")).out, "in library code: --own-code");
    const char *screen = run_ok(SPROF("report", "--own-code")).out;
    assert_contains(screen, " sorting/work.cc:9 ");
    assert_contains(screen, " counting/work.cc:11 ");
    ck_assert_ptr_null(strstr(screen, "--own-code"));
}
END_TEST

START_TEST(own_dir_replaces_the_guess_and_other_samples_keep_their_names)
{
    record("1200");
    json_t *told = run_json(SPROF("report", "--own-dir", SORTING, "--format", "json"));
    ck_assert_double_eq_tol(self_where(told, "function", "sort_numbers"), 50, TOLERANCE);
    ck_assert_double_gt(self_where(told, "function", "std::"), 3);
    ck_assert_double_eq_tol(self_where(told, "function", ""), 100, 0.5);
    assert_contains(report_notes(told), "keep their names");

    run_ok(ARGV("ln", "-s", SORTING, "link"));
    json_t *linked = run_json(SPROF("report", "--own-dir", "./link/", "--format", "json"));
    ck_assert(json_equal(told, linked));
    assert_contains(run_ok(SPROF("report", "--own-dir", (SOURCES "/sort"))).out,
                    "no sample has a line of your own");
}
END_TEST

START_TEST(filters_see_library_frames)
{
    record("300");
    json_t *lines = run_json(
        SPROF("report", "--own-code", "--focus", "introsort", "--by", "line", "--format", "json"));
    ck_assert_double_gt(self_where(lines, "source", "SORTING"), 99);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, charges_library_code_to_own_lines_in_every_view);
    tcase_add_test(tests, default_screen_offers_it_and_tells_namesakes_apart);
    tcase_add_test(tests, own_dir_replaces_the_guess_and_other_samples_keep_their_names);
    tcase_add_test(tests, filters_see_library_frames);
}
