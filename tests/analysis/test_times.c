/* Windows of time, rotations as input, and --by time. Every run starts at 14:00:00 UTC. */
#include <sys/stat.h>

#include "analysis/synthetic.h"

#define IN_ROTATION(window) INPUT(.paths = STRINGS("logs/api"), .time = (window))

static void set_up(void)
{
    setenv("TZ", "UTC", 1);
}

/* Two seconds on one CPU, all in one function. */
static void record_file(const char *path, uint64_t start_s, const char *function)
{
    struct synthetic *recording = synthetic_start(path);
    struct sprof_tally *tallies = recording->run.tallies;
    tallies[SPROF_RUN_WALL_START_NS].value += start_s * SPROF_NS_PER_S;
    recording->generation = start_s;
    synthetic_add(recording, function, 2000);
    sprof_tally_set(&tallies[SPROF_RUN_CPU_NS], 2 * SPROF_NS_PER_S);
    sprof_tally_set(&tallies[SPROF_RUN_USER_NS], 2 * SPROF_NS_PER_S);
    sprof_tally_set(&tallies[SPROF_RUN_KERNEL_NS], 0);
    synthetic_finish(recording);
}

static void record_rotation(void)
{
    ck_assert_int_eq(mkdir("logs", 0700), 0);
    record_file("logs/api.20300131T140000.000Z", 0, "first");
    record_file("logs/api.20300131T140002.000Z", 2, "second");
    record_file("logs/api.20300131T140004.000Z", 4, "third");
    record_file("logs/api.20300131T140010.000Z", 10, "fourth");
    record_file("logs/api.backup", 20, "stray");
}

static const char *functions_of(struct sprof_input input)
{
    return rows_in_brief(report_json(input, OPTIONS()), "function");
}

START_TEST(a_prefix_or_a_folder_stands_for_its_rotated_files)
{
    record_rotation();
    const char *all = "first 2000/2000, fourth 2000/2000, second 2000/2000, third 2000/2000";
    ck_assert_str_eq(functions_of(IN_ROTATION(NULL)), all);
    ck_assert_str_eq(functions_of(INPUT(.paths = STRINGS("logs"))), all);
    assert_contains(report_error(INPUT(.paths = STRINGS("logs/ap")), OPTIONS()), "cannot open");
    record_file("logs/db.20300131T140001.000Z", 1, "other");
    ck_assert_str_eq(functions_of(IN_ROTATION(NULL)), all);
    assert_contains(report_text(INPUT(.paths = STRINGS("logs/")), OPTIONS()), "several rotations");
    record_file("logs/api", 0, "old");
    assert_contains(report_text(IN_ROTATION(NULL), OPTIONS()), "name them as logs/api.*Z");
}

START_TEST(the_summary_describes_the_window)
{
    record_rotation();
    ck_assert_str_eq(functions_of(IN_ROTATION("14:00:03")), "second 1000/1000");
    ck_assert_str_eq(functions_of(IN_ROTATION("10.5")), "fourth 1000/1000");
    assert_contains(report_text(IN_ROTATION("14:00:03.5,14:00:05"), OPTIONS()),
                    "1500 samples of cpu-clock in 1.50 s, with about 1.50 s of CPU time, from 2 "
                    "recordings\nSampled from 2030-01-31 14:00:03.500 to 14:00:05.000 UTC\nCPU "
                    "time covered 100%");
    const json_t *report = report_json(IN_ROTATION("2,4"), OPTIONS());
    const json_t *summary = json_object_get(report, "summary");
    ck_assert_str_eq(json_string_value(json_object_get(summary, "start")),
                     "2030-01-31T14:00:02.000Z");
    ck_assert(json_is_false(json_object_get(summary, "cpu_time_is_estimate")));
    ck_assert_double_eq(number_at(summary, "user_time_s"), 2);
    ck_assert_str_eq(notes_in(report), "");
}

START_TEST(one_time_stands_for_all_that_it_leaves_unsaid)
{
    record_file("a", 30, "first");
    record_file("b", 60, "second");
    struct sprof_input input = INPUT(.paths = STRINGS("a", "b"), .time = "14:00");
    ck_assert_str_eq(functions_of(input), "first 2000/2000");
    input.time = "2030-01-31T15:01+01:00";
    ck_assert_str_eq(functions_of(input), "second 2000/2000");
    input.time = "2030-01-31";
    ck_assert_str_eq(functions_of(input), "first 2000/2000, second 2000/2000");
    input.time = "14:00,14:01";
    ck_assert_str_eq(functions_of(input), "first 2000/2000");
}

START_TEST(a_miss_says_which_times_are_covered)
{
    record_rotation();
    ck_assert_str_eq(notes_in(report_json(IN_ROTATION("13:59"), OPTIONS())),
                     "nothing was recorded at --time 13:59: the input covers 2030-01-31 14:00:00 "
                     "to 14:00:12 UTC\n");
    assert_contains(report_text(IN_ROTATION("14:00:07"), OPTIONS(.by = "time")),
                    "14:00:12 UTC, but not 2030-01-31 14:00:06 to 14:00:10 UTC");
    assert_contains(report_text(IN_ROTATION("60,"), OPTIONS()), "covers 0.000 to 12.000 s");
    ck_assert_str_eq(functions_of(IN_ROTATION("15:00,")), "");
    ck_assert_str_eq(functions_of(IN_ROTATION(",13:00")), "");
    ck_assert_str_eq(functions_of(IN_ROTATION("01:00,14:00:01")), "first 1000/1000");
}

START_TEST(a_time_of_day_is_the_last_that_was_recorded)
{
    const uint64_t hour_s = 3600;
    record_file("a", 0, "monday");
    record_file("b", 10 * hour_s - 1, "midnight");
    record_file("c", 24 * hour_s, "tuesday");
    struct sprof_input input = INPUT(.paths = STRINGS("c", "a", "b"), .time = "14:00:01");
    ck_assert_str_eq(functions_of(input), "tuesday 1000/1000");
    input.time = "23:59:59.5,00:00:00.25";
    ck_assert_str_eq(functions_of(input), "midnight 750/750");
}

START_TEST(losses_count_where_they_happened)
{
    struct synthetic *recording = synthetic_start("sprof.data");
    struct sprof_error error;
    for (uint64_t second = 0; second < 6; second++) {
        synthetic_add(recording, "main", 1000);
        sprof_tally_add(&recording->run.tallies[SPROF_RUN_LOST], second == 3 ? 70 : 0);
        sprof_tally_set(&recording->run.tallies[SPROF_RUN_END_NS], recording->next.time_ns);
        ck_assert(sprof_writer_flush(recording->writer, &error));
    }
    synthetic_finish(recording);
    ck_assert_double_eq(number_at(report_json(INPUT(.time = "0,3"), OPTIONS()), "summary/lost"), 0);
    ck_assert_double_eq(number_at(report_json(INPUT(.time = "3.2,3.4"), OPTIONS()), "summary/lost"),
                        70);
    ck_assert_double_eq(number_at(report_json(INPUT(.time = "4,"), OPTIONS()), "summary/lost"), 0);
}

/* A minute at a tenth of a CPU, with 200 ms at two CPUs more from 31.4 s on. */
static void record_spike(void)
{
    struct synthetic *recording = synthetic_start("sprof.data");
    for (uint64_t ms = 0; ms < 60000; ms += 10) {
        recording->next.time_ns = SYNTHETIC_START_NS + ms * SPROF_NS_PER_MS;
        recording->next.weight = SPROF_NS_PER_MS;
        synthetic_add(recording, "main|serve", 1);
        recording->next.weight = 20 * SPROF_NS_PER_MS;
        synthetic_add(recording, "main|collect", ms >= 31400 && ms < 31600);
    }
    recording->next.time_ns = SYNTHETIC_START_NS + 60 * SPROF_NS_PER_S;
    synthetic_finish(recording);
}

START_TEST(intervals_show_a_brief_spike)
{
    record_spike();
    const char *text = report_text(INPUT(), OPTIONS(.by = "time"));
    assert_contains(text, "14:00:28  3.1%  0.10  ███▍        0.10  14:00:28.0  100% serve\n"
                          "14:00:30  9.4%  0.30  ██████████  2.10  14:00:31.4   67% collect\n");
    const json_t *rows = json_object_get(report_json(INPUT(), OPTIONS(.by = "time")), "rows");
    ck_assert_uint_eq(json_array_size(rows), 30);
    double samples = 0;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        ck_assert_double_eq(number_at(json_array_get(rows, i), "start_s"), 2 * (double)i);
        samples += number_at(json_array_get(rows, i), "self/cpu-clock/samples");
    }
    ck_assert_double_eq(samples, 6020);
    const json_t *busiest =
        report_json(INPUT(.time = "30,40"),
                    OPTIONS(.by = "time", .interval_ns = 200 * SPROF_NS_PER_MS, .top = 1));
    ck_assert_str_eq(rows_in_brief(busiest, "time"), "2030-01-31T14:00:31.400Z 40/40");
    ck_assert_double_eq_tol(number_at(row_with(busiest, "function", "collect"), "load"), 2.1, 1e-9);
}

START_TEST(intervals_that_nothing_covers_have_no_row)
{
    record_rotation();
    ck_assert_str_eq(
        rows_in_brief(report_json(IN_ROTATION(NULL),
                                  OPTIONS(.by = "time", .interval_ns = 2 * SPROF_NS_PER_S)),
                      "function"),
        "first 2000/2000, second 2000/2000, third 2000/2000, fourth 2000/2000");
}

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, set_up, NULL);
    tcase_add_test(tests, a_prefix_or_a_folder_stands_for_its_rotated_files);
    tcase_add_test(tests, the_summary_describes_the_window);
    tcase_add_test(tests, one_time_stands_for_all_that_it_leaves_unsaid);
    tcase_add_test(tests, a_miss_says_which_times_are_covered);
    tcase_add_test(tests, a_time_of_day_is_the_last_that_was_recorded);
    tcase_add_test(tests, losses_count_where_they_happened);
    tcase_add_test(tests, intervals_show_a_brief_spike);
    tcase_add_test(tests, intervals_that_nothing_covers_have_no_row);
}
