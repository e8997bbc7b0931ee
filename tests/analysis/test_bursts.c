#include <math.h>

#include "analysis/synthetic.h"
#include "load/load.h"
#include "sprof/diff.h"
#include "sprof/recorder.h"
#include "view/view.h"

enum {
    BURST = 20, /* samples, each worth a millisecond */
    STEP_NS = 50000
};

static struct synthetic *start(const char *path)
{
    struct synthetic *recording = synthetic_start(path);
    ck_assert(sprof_run_set_property(&recording->run, SPROF_PROPERTY_SCOPE, "thread"));
    return recording;
}

static void add_close(struct synthetic *recording, const char *stack, unsigned count)
{
    for (unsigned i = 0; i < count; i++) {
        synthetic_add(recording, stack, 1);
        recording->next.time_ns -= SPROF_NS_PER_MS - STEP_NS;
    }
    sprof_tally_add(&recording->run.events[0].tallies[SPROF_EVENT_BURST_SAMPLES], count);
}

static void pause_bursts(struct synthetic *recording)
{
    recording->next.time_ns += (BURST - 1) * SPROF_NS_PER_MS;
}

/* Each burst has `count` samples of `stack`, and the rest elsewhere. */
static void add_bursts(struct synthetic *recording, unsigned bursts, const char *stack,
                       unsigned count)
{
    for (unsigned i = 0; i < bursts; i++) {
        add_close(recording, stack, count);
        add_close(recording, "main|rest", BURST - count);
        pause_bursts(recording);
    }
}

/* In squared samples, of the rows of that function, or of all rows for NULL. */
static double variance_of(struct sprof_input input, const struct sprof_view *view,
                          const char *function, enum sprof_order order)
{
    input.paths = (struct sprof_strings)STRINGS("sprof.data");
    struct sprof_profile profile;
    struct sprof_error error;
    ck_assert_msg(sprof_profile_load(&profile, &input, &view->needs, &error), "%s", error.message);
    ck_assert_uint_le(profile.bursts.samples.count, SPROF_MAX_BURST_SAMPLES);
    struct sprof_table table = sprof_table_empty(&profile);
    ck_assert(sprof_view_fill(&table, &(struct sprof_view_request){.view = view}, &error));
    double variance = 0;
    for (size_t i = 0; i < sprof_map_count(&table.all_rows); i++) {
        const struct sprof_row *row = sprof_map_at(&table.all_rows, i);
        if (!function || strcmp(sprof_row_subject(row)->function->name, function) == 0)
            variance += sprof_row_lead_cost(&table, row, order).variance;
    }
    sprof_table_clear(&table);
    sprof_profile_clear(&profile);
    return round(variance / 1e12);
}

static double self_variance(const char *function)
{
    return variance_of(INPUT(), &sprof_view_function, function, SPROF_ORDER_SELF);
}

START_TEST(a_row_has_the_squares_of_its_weight_in_each_burst)
{
    struct synthetic *recording = start("sprof.data");
    for (int i = 0; i < 5; i++) {
        add_close(recording, "main|a|leaf", 3);
        add_close(recording, "main|b|leaf", 4);
        add_close(recording, "main|a|a", 2);
        pause_bursts(recording);
    }
    synthetic_add(recording, "main|steady", 100);
    synthetic_finish(recording);
    const struct sprof_view *functions = &sprof_view_function;
    ck_assert_double_eq(self_variance("leaf"), 5 * 7 * 7);
    ck_assert_double_eq(self_variance("a"), 5 * 2 * 2);
    ck_assert_double_eq(self_variance("steady"), 100);
    ck_assert_double_eq(variance_of(INPUT(), functions, "a", SPROF_ORDER_TOTAL), 5 * 5 * 5);
    ck_assert_double_eq(variance_of(INPUT(), &sprof_view_tree, "leaf", SPROF_ORDER_SELF),
                        5 * (3 * 3 + 4 * 4));
    ck_assert_double_eq(variance_of(INPUT(), &sprof_view_thread, NULL, SPROF_ORDER_SELF),
                        5 * 9 * 9 + 100);
    ck_assert_double_eq(variance_of(INPUT(.focus = "^b$"), functions, "main", SPROF_ORDER_TOTAL),
                        5 * 4 * 4);
}

START_TEST(a_burst_takes_in_threads_that_it_meets_only_once)
{
    struct synthetic *recording = start("sprof.data");
    for (int i = 0; i < 5 * BURST; i++) {
        recording->thread.tid++;
        add_close(recording, "main", 1);
        if (i % BURST == BURST - 1)
            pause_bursts(recording);
    }
    synthetic_finish(recording);
    ck_assert_double_eq(self_variance("main"), 5 * BURST * BURST);
}

START_TEST(close_samples_are_no_burst_unless_the_recorder_made_some)
{
    struct synthetic *recording = start("sprof.data");
    add_bursts(recording, 5, "main", BURST);
    recording->run.events[0].tallies[SPROF_EVENT_BURST_SAMPLES].value = 0;
    synthetic_finish(recording);
    ck_assert_double_eq(self_variance("main"), 5 * BURST);
}

START_TEST(a_long_recording_is_measured_on_some_of_its_bursts)
{
    enum {
        BURSTS = SPROF_MAX_BURST_SAMPLES / BURST + 500
    };
    struct synthetic *recording = start("sprof.data");
    add_bursts(recording, 1, "main|once", BURST);
    add_bursts(recording, BURSTS, "main|spread", 2);
    add_bursts(recording, 40, "main|phase", BURST);
    synthetic_finish(recording);
    ck_assert_double_eq(self_variance("once"), BURST * BURST);
    ck_assert_double_eq(self_variance("spread"), BURSTS * 2 * 2);
    ck_assert_double_eq(self_variance("phase"), 40 * BURST * BURST);
}

START_TEST(the_mark_goes_by_independent_samples)
{
    struct synthetic *recording = start("sprof.data");
    add_bursts(recording, 2, "main|phase", BURST);
    add_bursts(recording, 18, "main|spread", 1);
    synthetic_finish(recording);
    const char *text = report_text(INPUT(), OPTIONS(.by = "function"));
    assert_contains(text, "~10.0%  ~10.0%       40  app     phase\n");
    assert_contains(text, "  4.5%    4.5%       18  app     spread\n");
    assert_contains(text, "fewer than 10 independent samples");
}

START_TEST(one_heavy_sample_makes_a_share_rough)
{
    struct synthetic *recording = synthetic_start("sprof.data");
    synthetic_add(recording, "main", 50);
    recording->next.weight *= 50;
    synthetic_add(recording, "main", 1);
    synthetic_finish(recording);
    ck_assert_double_eq(self_variance("main"), 50 + 50 * 50);
    assert_contains(report_text(INPUT(), OPTIONS()), "~100.0%");
}

/* The same 100 samples against 300: five bursts against fifteen, or spread over all of them. */
START_TEST(diff_tells_phases_from_short_requests)
{
    static const char *const paths[] = {"a", "b"};
    for (unsigned side = 0; side < 2; side++) {
        struct synthetic *recording = start(paths[side]);
        add_bursts(recording, side ? 15 : 5, "main|phase", BURST);
        add_bursts(recording, 100, "main|request", side ? 3 : 1);
        synthetic_finish(recording);
    }
    struct sprof_diff_options options = {
        .before = {paths, 1}, .after = {paths + 1, 1}, .report = OPTIONS()};
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    struct sprof_error error;
    ck_assert_msg(sprof_diff(&INPUT(), &options, out, NULL, &error), "%s", error.message);
    fclose(out);
    keep(text);
    assert_contains(text, "Rows that changed: 1 of 3.\nSampled by a timer on each thread, in "
                          "bursts for 100% of the samples");
    ck_assert(strstr(text, "request") < strstr(text, "phase"));
}

START_TEST(a_gap_is_put_down_to_chance_only_as_far_as_chance_goes)
{
    /* The 25 bursts stand for 500 ms, give or take 100. */
    struct synthetic *recording = start("sprof.data");
    add_bursts(recording, 25, "main", BURST);
    sprof_tally_set(&recording->run.tallies[SPROF_RUN_CPU_NS], (_i ? 1000 : 625) * SPROF_NS_PER_MS);
    synthetic_finish(recording);
    assert_contains(notes_in(report_json(INPUT(), OPTIONS())),
                    _i ? "50% of the CPU time got no samples, and nothing"
                       : "20% of the CPU time got no samples, which is within the chance");
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_row_has_the_squares_of_its_weight_in_each_burst);
    tcase_add_test(tests, a_burst_takes_in_threads_that_it_meets_only_once);
    tcase_add_test(tests, close_samples_are_no_burst_unless_the_recorder_made_some);
    tcase_add_test(tests, a_long_recording_is_measured_on_some_of_its_bursts);
    tcase_add_test(tests, the_mark_goes_by_independent_samples);
    tcase_add_test(tests, one_heavy_sample_makes_a_share_rough);
    tcase_add_test(tests, diff_tells_phases_from_short_requests);
    tcase_add_loop_test(tests, a_gap_is_put_down_to_chance_only_as_far_as_chance_goes, 0, 2);
}
