#include "analysis/profile.h"
#include "analysis/synthetic.h"
#include "load/load.h"

static const char *kept(struct sprof_input input)
{
    return export_text(input, "folded");
}

/* One thread after the other, for 4, 2 and 1 ms. */
static void record_three_threads(const char *path, uint64_t delay_s)
{
    struct synthetic *recording = synthetic_start(path);
    recording->run.tallies[SPROF_RUN_WALL_START_NS].value += delay_s * SPROF_NS_PER_S;
    synthetic_add(recording, "parse|/lib/libc.so!copy", 4);
    recording->thread = (struct sprof_thread){10, 11, "worker", "app"};
    synthetic_add(recording, "reparse", 2);
    recording->thread = (struct sprof_thread){20, 20, "child", "child"};
    synthetic_add(recording, "/lib/libc.so!sort|compare", 1);
    synthetic_finish(recording);
}

START_TEST(filters_choose_samples)
{
    record_three_threads("sprof.data", 0);
    struct sprof_ids ten = {(int32_t[]){10}, 1};
    ck_assert_str_eq(kept(INPUT(.pids = ten)), "parse;copy 4\nreparse 2\n");
    ck_assert_str_eq(kept(INPUT(.tids = {(int32_t[]){20, 11}, 2})), "reparse 2\nsort;compare 1\n");
    ck_assert_str_eq(kept(INPUT(.threads = STRINGS("Worker"))), "reparse 2\n");
    ck_assert_str_eq(kept(INPUT(.modules = STRINGS("libc.so"))), "parse;copy 4\n");
    ck_assert_str_eq(kept(INPUT(.modules = STRINGS("/lib/libc.so"))), "parse;copy 4\n");
    ck_assert_str_eq(kept(INPUT(.focus = "^(parse|sort)$")), "parse;copy 4\nsort;compare 1\n");
    ck_assert_str_eq(kept(INPUT(.focus = "^(parse|sort)$", .pids = ten)), "parse;copy 4\n");
}

START_TEST(shares_are_of_the_kept_samples)
{
    record_three_threads("sprof.data", 0);
    json_t *report = report_json(INPUT(.focus = "reparse"), OPTIONS());
    ck_assert_str_eq(rows_in_brief(report, "function"), "reparse 2/2");
    ck_assert_double_eq(
        number_at(row_with(report, "function", "reparse"), "self/cpu-clock/percent"), 100);
    assert_contains(notes_in(report), "keep 2 of 7 samples");
    assert_contains(report_text(INPUT(.focus = "absent"), OPTIONS()), "none of the 7 samples");
}

START_TEST(time_takes_seconds_and_dates)
{
    static const char *const windows[] = {
        "0.002,0.005",
        "2ms, 5MS",
        "2030-01-31T14:00:00.002Z,2030-01-31t14:00:00.005z",
        "2030-01-31T15:30:00.002+01:30,2030-01-31 09:00:00.005-0500",
        "2030-01-31T16:00:00.002,0.005",
        "16:00:00.002,16:00:00.005",
        "14:00:00.002Z,09:00:00.005-05:00",
        "0.002,16:00:00.005",
    };
    setenv("TZ", "EET-2", 1);
    record_three_threads("sprof.data", 0);
    ck_assert_str_eq(kept(INPUT(.time = windows[_i])), "parse;copy 2\nreparse 1\n");
}

START_TEST(seconds_count_from_the_earliest_file)
{
    record_three_threads("late", 60);
    record_three_threads("early", 0);
    ck_assert_str_eq(kept(INPUT(.paths = STRINGS("late", "early"), .time = "0.006,60.001")),
                     "parse;copy 1\nsort;compare 1\n");
    ck_assert_str_eq(kept(INPUT(.paths = STRINGS("late", "early"), .time = "60.006,")),
                     "sort;compare 1\n");
    ck_assert_str_eq(kept(INPUT(.paths = STRINGS("late", "early"), .time = ",0.002")),
                     "parse;copy 2\n");
}

START_TEST(malformed_filters_are_refused)
{
    static const char *const windows[] = {
        "",      "5,3",         "24:00",          "14:00:05,14:00:01",  "14:00x",     "a,b", "-1,2",
        "1,2,3", "2030-02-30,", "2030-01-31T14,", "2030-01-31T14:00x,", "14:00-14:10"};
    for (size_t i = 0; i < SPROF_COUNT_OF(windows); i++)
        assert_contains(report_error(INPUT(.time = windows[i]), OPTIONS()), "--time");
    assert_contains(report_error(INPUT(.focus = "a("), OPTIONS()), "not a regular expression");
}

START_TEST(a_date_needs_a_wall_clock)
{
    struct synthetic *recording = synthetic_start("sprof.data");
    recording->run.tallies[SPROF_RUN_WALL_START_NS].known = false;
    synthetic_add(recording, "main", 3);
    synthetic_finish(recording);
    assert_contains(report_error(INPUT(.time = "2030-01-31,"), OPTIONS()), "in seconds");
    assert_contains(report_error(INPUT(.time = "14:00"), OPTIONS()), "in seconds");
    ck_assert_str_eq(kept(INPUT(.time = "1ms,")), "main 2\n");
}

static bool note_time(void *context, const struct sprof_sample *sample, struct sprof_error *error)
{
    (void)error;
    *(unsigned *)context += 1U << (sample->time_ns - SYNTHETIC_WALL_START_NS) / SPROF_NS_PER_MS;
    return true;
}

START_TEST(an_observer_sees_each_kept_sample_once)
{
    record_three_threads("sprof.data", 0);
    struct sprof_input input =
        INPUT(.paths = STRINGS("sprof.data"), .time = "2ms,", .focus = _i ? "parse" : NULL);
    unsigned milliseconds = 0;
    struct sprof_profile profile;
    struct sprof_profile_needs needs = {.observer = {&milliseconds, note_time}};
    struct sprof_error error;
    ck_assert_msg(sprof_profile_load(&profile, &input, &needs, &error), "%s", error.message);
    ck_assert_uint_eq(milliseconds, _i ? 0x3c : 0x7c);
    ck_assert_uint_eq(profile.events.items[0].kept.samples, _i ? 4 : 5);
    ck_assert_uint_eq(profile.cells.count, _i ? 2 : 3);
    sprof_profile_clear(&profile);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, filters_choose_samples);
    tcase_add_test(tests, shares_are_of_the_kept_samples);
    tcase_add_loop_test(tests, time_takes_seconds_and_dates, 0, 8);
    tcase_add_test(tests, seconds_count_from_the_earliest_file);
    tcase_add_test(tests, malformed_filters_are_refused);
    tcase_add_test(tests, a_date_needs_a_wall_clock);
    tcase_add_loop_test(tests, an_observer_sees_each_kept_sample_once, 0, 2);
}
