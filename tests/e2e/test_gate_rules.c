/* diff --fail-above on recordings whose every sample is known. */
#include "analysis/synthetic.h"
#include "e2e/gated.h"
#include "resolve/jit_names.h"
#include "sprof/recorder.h"

struct run {
    struct {
        const char *stack;
        unsigned ms;
    } work[4];
    unsigned cut_ms; /* in parse */
    unsigned cpu_ms;
    unsigned kernel_ms; /* which was not sampled */
    const char *event;
    enum sprof_ending_kind ending;
    unsigned status;
};

static void write_run(const char *path, struct run run)
{
    struct synthetic *recording = synthetic_start(path);
    if (run.event)
        synthetic_event(recording, run.event, SPROF_EVENT_IS_CLOCK | SPROF_EVENT_NO_KERNEL);
    for (size_t i = 0; i < SPROF_COUNT_OF(run.work) && run.work[i].stack; i++)
        synthetic_add(recording, run.work[i].stack, run.work[i].ms);
    recording->end = SPROF_STACK_CUT_COPY;
    synthetic_add(recording, "parse", run.cut_ms);
    struct sprof_tally *tallies = recording->run.tallies;
    if (run.cpu_ms) {
        sprof_tally_set(&tallies[SPROF_RUN_CPU_NS], run.cpu_ms * SPROF_NS_PER_MS);
        sprof_tally_set(&tallies[SPROF_RUN_KERNEL_NS], run.kernel_ms * SPROF_NS_PER_MS);
        sprof_tally_set(&tallies[SPROF_RUN_USER_NS],
                        (run.cpu_ms - run.kernel_ms) * SPROF_NS_PER_MS);
    }
    if (run.ending) {
        sprof_tally_set(&tallies[SPROF_RUN_ENDING], run.ending);
        sprof_tally_set(&tallies[SPROF_RUN_ENDING_CODE], run.status);
    }
    synthetic_finish(recording);
}

#define RUN(path, ...) write_run(path, (struct run){__VA_ARGS__})

START_TEST(a_recording_that_does_not_say_how_it_ended_is_usable)
{
    RUN("old", .work = {{"parse", 2000}});
    RUN("same", .work = {{"parse", 2000}}, .ending = SPROF_ENDING_EXIT);
    RUN("slower", .work = {{"parse", 3000}}, .ending = SPROF_ENDING_EXIT);
    RUN("failed", .work = {{"parse", 100}}, .ending = SPROF_ENDING_EXIT, .status = 1);
    RUN("window", .work = {{"parse", 2000}}, .ending = SPROF_ENDING_DURATION);
    RUN("short", .work = {{"parse", 1000}}, .ending = SPROF_ENDING_DURATION);
    RUN("later", .work = {{"parse", 2000}}, .ending = (enum sprof_ending_kind)15);
    assert_gate(GATE("old", "same"), PASSES, "");
    assert_gate(GATE("old", "slower"), REGRESSES, "the total rose by 50.0%");
    assert_gate(GATE("old", "failed"), CANNOT_JUDGE, "old does not say how it ended");
    assert_gate(GATE("old", "window"), PASSES, "");
    assert_gate(GATE("old", "short"), CANNOT_JUDGE, "short covers 1.00 s");
    assert_gate(GATE("old", "later"), PASSES, "");
    assert_contains(
        run_ok(SPROF("diff", "old", "same")).out,
        "Before: elapsed 2.00 s, CPU time unknown, covered unknown, whole stacks 100%.\n");
}

START_TEST(cost_that_came_into_sight_is_no_regression)
{
    RUN("blind", .work = {{"parse", 2000}}, .cpu_ms = 4000);
    RUN("seen", .work = {{"parse", 2000}, {"brief", 2000}}, .cpu_ms = 4000);
    RUN("slower", .work = {{"parse", 4000}, {"brief", 2000}}, .cpu_ms = 6000);
    assert_gate(GATE("blind", "seen"), CANNOT_JUDGE, "what got no samples fell by 100.0%");
    assert_gate(GATE("blind", "slower"), REGRESSES, "the total rose");
}

START_TEST(a_rise_that_is_only_partly_sampled_does_not_pass)
{
    RUN("a", .work = {{"parse", 10000}}, .cpu_ms = 10000);
    RUN("b", .work = {{"parse", 10800}}, .cpu_ms = 11600);
    assert_gate(GATE("a", "b"), CANNOT_JUDGE, "what got no samples rose by 8.0%");
}

/* Twenty bursts of 50 ms leave the samples' sum uncertain by a fifth. */
static void write_bursts(const char *path, unsigned bursts, unsigned cpu_ms)
{
    struct synthetic *recording = synthetic_start(path);
    ck_assert(sprof_run_set_property(&recording->run, SPROF_PROPERTY_SCOPE, "thread"));
    sprof_tally_set(&recording->run.events[0].tallies[SPROF_EVENT_BURST_SAMPLES], bursts * 50ULL);
    sprof_tally_set(&recording->run.tallies[SPROF_RUN_CPU_NS], cpu_ms * SPROF_NS_PER_MS);
    for (unsigned i = 0; i < bursts * 50; i++) {
        synthetic_add(recording, "parse", 1);
        recording->next.time_ns -= SPROF_NS_PER_MS * 9 / 10;
        recording->next.time_ns += i % 50 == 49 ? 45 * SPROF_NS_PER_MS : 0;
    }
    synthetic_finish(recording);
}

START_TEST(the_chance_of_bursts_neither_stops_nor_blinds_the_gate)
{
    write_bursts("a", 20, 1000);
    write_bursts("fewer", 13, 1000);
    write_bursts("slower", 28, 1500);
    assert_gate(GATE("a", "fewer"), PASSES, "");
    assert_gate(GATE("fewer", "a"), PASSES, "");
    assert_gate(GATE("a", "slower"), REGRESSES, "own CPU time rose by 50.0%");
}

START_TEST(what_the_user_left_out_is_not_held_against_a_run)
{
    RUN("a", .work = {{"parse", 2000}, {"lib!sort", 1000}}, .cpu_ms = 3000);
    RUN("b", .work = {{"parse", 2000}, {"lib!sort", 3000}}, .cpu_ms = 5000);
    RUN("hidden", .work = {{"parse", 2000}, {"lib!sort", 1000}}, .cpu_ms = 5000);
    assert_gate(GATE("--module", "app", "a", "b"), PASSES, "");
    assert_gate(TOTAL_GATE("--module", "app", "a", "hidden"), CANNOT_JUDGE, "no samples rose");
    RUN("c", .event = "task-clock:u", .work = {{"parse", 2000}}, .cpu_ms = 2500, .kernel_ms = 500);
    RUN("d", .event = "task-clock:u", .work = {{"parse", 2000}}, .cpu_ms = 5000, .kernel_ms = 3000);
    assert_gate(GATE("-e", "task-clock:u", "c", "d"), PASSES, "");
}

START_TEST(a_count_is_held_against_its_counter)
{
    for (uint64_t side = 0; side < 2; side++) {
        struct synthetic *recording = synthetic_start(side ? "b" : "a");
        recording->next.weight = 100;
        sprof_tally_set(&synthetic_event(recording, "misses", 0)->tallies[SPROF_EVENT_COUNTED],
                        (1 + side) * 200000);
        synthetic_add(recording, "parse", 2000);
        synthetic_finish(recording);
    }
    assert_gate(GATE("-e", "misses", "a", "b"), CANNOT_JUDGE, "own counts");
}

START_TEST(cut_stacks_are_shown_and_matter_only_to_totals)
{
    RUN("whole", .work = {{"main|parse", 4000}});
    RUN("cut", .work = {{"main|parse", 3000}}, .cut_ms = 1000);
    const char *text = run_ok(GATE("whole", "cut")).out;
    assert_contains(text, "whole stacks 75.0%");
    assert_contains(text, "! cut: 25.0% of stacks");
    ck_assert_double_eq(number_at(run_json(SPROF("diff", "whole", "cut", "--format", "json")),
                                  "summary/after/stacks_complete"),
                        0.75);
    assert_gate(GATE("--order", "total", "whole", "cut"), CANNOT_JUDGE, "cut stacks rose");
    assert_gate(GATE("--order", "total", "cut", "whole"), CANNOT_JUDGE, "cut stacks fell");
}

START_TEST(functions_may_be_split_joined_or_renamed_together)
{
    RUN("one", .work = {{"main|parse", 4000}, {"main|sort", 4000}});
    RUN("two", .work = {{"main|lex", 2000}, {"main|build", 2000}, {"main|sort", 4000}});
    RUN("more", .work = {{"main|lex", 3500}, {"main|build", 2000}, {"main|sort", 2500}});
    RUN("added", .work = {{"main|parse", 4000}, {"main|sort", 2000}, {"main|log", 2000}});
    assert_gate(GATE("one", "two"), PASSES, "");
    assert_gate(GATE("two", "one"), PASSES, "");
    assert_gate(GATE("one", "more"), REGRESSES,
                "lex with 1 more that appeared, in place of parse, rose by 18.8%");
    assert_gate(GATE("one", "added"), REGRESSES, "regression: log rose by 25.0%");

    RUN("nested", .work = {{"a|b|c|d", 4000}, {"sort", 4000}});
    RUN("renamed", .work = {{"e|f|g|h", 4300}, {"sort", 3700}});
    RUN("flat", .work = {{"e", 6000}, {"sort", 2000}});
    assert_gate(GATE("--order", "total", "nested", "renamed"), PASSES, "");
    assert_gate(GATE("--order", "total", "nested", "flat"), REGRESSES, "rose by 25.0%");
}

START_TEST(the_total_and_the_rows_may_have_their_own_limits)
{
    RUN("a", .work = {{"parse", 5000}, {"sort", 5000}});
    RUN("b", .work = {{"parse", 7000}, {"sort", 3800}});
    assert_gate(TOTAL_GATE("a", "b"), PASSES, "");
    assert_gate(TOTAL_GATE("--fail-above", "15", "a", "b"), REGRESSES, "parse rose by 20.0%");
    assert_gate(SPROF("diff", "--fail-above", "25", "--fail-total-above", "5", "a", "b"), REGRESSES,
                "the total rose by 8.0%, above the limit of 5%");
}

START_TEST(a_function_counts_once_when_its_tiers_call_each_other)
{
    RUN("a", .work = {{"JS:*walk /a/x.js:1:9", 2000}});
    RUN("b", .work = {{"JS:~walk /b/x.js:2:9|JS:*walk /b/x.js:2:9", 2000}});
    json_t *diff = run_json(GATE("--order", "total", "--format", "json", "a", "b"));
    ck_assert_uint_eq(json_array_size(json_object_get(diff, "rows")), 1);
    ck_assert_double_eq(number_at(diff, "rows/0/change_percent"), 0);
}

START_TEST(jit_names_lose_their_tier_and_position)
{
    static const char *const names[][2] = {
        {"JS:*parse /srv/my app/lex.js:41:15", "JS:parse lex.js"},
        {"JS:+'get size file:///srv/a.mjs:3:1", "JS:get size a.mjs"},
        {"JS:^ /srv/a.js:3:1", "JS: a.js"},
        {"LazyCompile:~read node:internal/fs:10", "LazyCompile:read node:internal/fs"},
        {"JS:sum-12-turbofan", "JS:sum-12"},
        {"void [App] A::B()[OptimizedTier1]", "void [App] A::B()"},
        {"RegExp:*a /b:1", "RegExp:*a /b:1"},
        {"JS: /", "JS: "},
        {"", ""}};
    for (size_t i = 0; i < SPROF_COUNT_OF(names); i++) {
        struct sprof_buffer plain = {0};
        sprof_put_plain_jit_name(&plain, names[i][0]);
        ck_assert_str_eq((const char *)plain.bytes.items, names[i][1]);
        sprof_buffer_free(&plain);
    }
}

/* Each has its own start, as real runs do. */
static void write_runs(char side, const unsigned *parse_ms, unsigned count, unsigned total_ms)
{
    for (unsigned i = 0; i < count; i++) {
        struct synthetic *recording = synthetic_start((char[]){side, (char)('1' + i), '\0'});
        recording->run.tallies[SPROF_RUN_START_NS].value -= i;
        synthetic_add(recording, "parse", parse_ms[i]);
        synthetic_add(recording, "sort", total_ms ? total_ms - parse_ms[i] : 0);
        synthetic_finish(recording);
    }
}

#define FIVE_A_SIDE                                                                                \
    "--before", "b1", "b2", "b3", "b4", "b5", "--after", "a1", "a2", "a3", "a4", "a5"
#define TWO_A_SIDE "--before", "b1", "b2", "--after", "a1", "a2"

START_TEST(uneven_slow_runs_do_not_pass)
{
    write_runs('b', (unsigned[]){194, 198, 212, 197, 212}, 5, 0);
    write_runs('a', (unsigned[]){406, 428, 593, 973, 405}, 5, 0);
    assert_gate(GATE(FIVE_A_SIDE), REGRESSES, "the total rose by 176.9%");
    assert_gate(TOTAL_GATE(FIVE_A_SIDE), REGRESSES, "the total rose by 176.9%");
    assert_gate(TOTAL_GATE("--before", "b1", "b2", "--after", "a1", "a4"), CANNOT_JUDGE,
                "251.8%, above the limit of 10%; parse rose by 251.8% of the total, but the runs");
    assert_gate(GATE("--before", "b1", "--after", "a1", "a4"), CANNOT_JUDGE, "vary too much");
    assert_gate(GATE("--before", "a1", "a4", "--after", "b1", "b2"), PASSES, "");
    assert_gate(GATE("--before", "b1", "b2", "--after", "b3", "b5"), PASSES, "");
}

START_TEST(an_uneven_row_passes_only_below_the_limit)
{
    write_runs('b', (unsigned[]){200, 210}, 2, 2000);
    write_runs('a', (unsigned[]){500, 1200}, 2, 2000);
    assert_gate(GATE(TWO_A_SIDE), CANNOT_JUDGE, "parse rose by 32.2% of the total");
    assert_gate(TOTAL_GATE(TWO_A_SIDE), PASSES, "");
    write_runs('a', (unsigned[]){250, 500}, 2, 2000);
    assert_gate(GATE(TWO_A_SIDE), PASSES, "");
}

START_TEST(a_large_rise_in_few_samples_does_not_pass)
{
    RUN("a", .work = {{"parse", 10}});
    RUN("b", .work = {{"parse", 25}});
    assert_gate(GATE("a", "b"), CANNOT_JUDGE, "150.0%, above the limit of 10%, but the samples");
    assert_gate(GATE("b", "a"), PASSES, "");
}

START_TEST(a_pack_of_a_cut_file_is_incomplete_too)
{
    RUN("a", .work = {{"parse", 2000}});
    struct synthetic *recording = synthetic_start("cut");
    synthetic_add(recording, "parse", 1000);
    struct sprof_error error;
    ck_assert(sprof_writer_flush(recording->writer, &error));
    synthetic_add(recording, "parse", 3000);
    synthetic_finish(recording);
    run_ok(ARGV("truncate", "-s", "-1", "cut"));
    run_ok(SPROF("pack", "cut", "-o", "packed"));
    assert_gate(GATE("a", "packed"), CANNOT_JUDGE, "packed is incomplete or damaged");
    run_ok(SPROF("pack", "a", "-o", "whole"));
    assert_gate(GATE("a", "whole"), PASSES, "");
}

START_TEST(a_copy_is_no_second_run)
{
    RUN("a", .work = {{"parse", 2000}});
    run_ok(ARGV("cp", "a", "copy"));
    run_ok(SPROF("pack", "a", "-o", "packed"));
    json_t *diff =
        run_json(GATE("--format", "json", "--before", "a", "copy", "--after", "packed", "a"));
    ck_assert_double_eq(number_at(diff, "summary/runs_before"), 1);
    ck_assert_double_eq(number_at(diff, "summary/runs_after"), 1);
    assert_contains(notes_in(diff), "copy was left out, since its samples are in a");
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_recording_that_does_not_say_how_it_ended_is_usable);
    tcase_add_test(tests, cost_that_came_into_sight_is_no_regression);
    tcase_add_test(tests, a_rise_that_is_only_partly_sampled_does_not_pass);
    tcase_add_test(tests, the_chance_of_bursts_neither_stops_nor_blinds_the_gate);
    tcase_add_test(tests, what_the_user_left_out_is_not_held_against_a_run);
    tcase_add_test(tests, a_count_is_held_against_its_counter);
    tcase_add_test(tests, cut_stacks_are_shown_and_matter_only_to_totals);
    tcase_add_test(tests, functions_may_be_split_joined_or_renamed_together);
    tcase_add_test(tests, the_total_and_the_rows_may_have_their_own_limits);
    tcase_add_test(tests, a_function_counts_once_when_its_tiers_call_each_other);
    tcase_add_test(tests, jit_names_lose_their_tier_and_position);
    tcase_add_test(tests, uneven_slow_runs_do_not_pass);
    tcase_add_test(tests, an_uneven_row_passes_only_below_the_limit);
    tcase_add_test(tests, a_large_rise_in_few_samples_does_not_pass);
    tcase_add_test(tests, a_pack_of_a_cut_file_is_incomplete_too);
    tcase_add_test(tests, a_copy_is_no_second_run);
}
