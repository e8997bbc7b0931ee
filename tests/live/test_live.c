#include <string.h>

#include "analysis/synthetic.h"
#include "sprof/live.h"
#include "sprof/reader.h"
#include "support/clock.h"

enum {
    WINDOW_S = 10
};

static struct sprof_input input;
static struct sprof_live *live;
static struct sprof_catalog *catalog;
static struct sprof_run run;
static struct sprof_error error;
static struct sprof_live_table *table;
static uint32_t attributes; /* of the next samples */

static void set_up(void)
{
    live = sprof_live_new(&input, WINDOW_S * SPROF_NS_PER_S);
    catalog = sprof_catalog_new();
    /* As on a hybrid CPU, two events share a name. */
    static const char *const names[] = {"cycles", "faults", "cycles"};
    for (size_t i = 0; i < 3; i++)
        ck_assert(
            sprof_run_add_event(&run, &(struct sprof_event){.name = names[i], .meaning = ""}));
}

static void tear_down(void)
{
    sprof_live_table_free(table);
    sprof_live_free(live);
    sprof_catalog_free(catalog);
    sprof_run_clear(&run);
}

static uint32_t kernel(void)
{
    return sprof_catalog_add_module(
        catalog, &(struct sprof_module){.kind = SPROF_MODULE_KERNEL, .path = "[kernel]"});
}

/* Each function is one letter, at an address of its own. */
static void name_functions(const char *letters)
{
    for (; *letters; letters++)
        sprof_catalog_add_attachment(catalog,
                                     &(struct sprof_attachment){kernel(), SPROF_ATTACH_SYMBOL,
                                                                (uint64_t)*letters, 1, letters, 1});
}

/* `calls` starts with the outermost function, or with a '?' for a cut. */
static void add(const char *calls, uint64_t weight, uint32_t event, int32_t tid)
{
    uint32_t stack = *calls == '?' ? SPROF_STACK_CUT_COPY : SPROF_STACK_WHOLE;
    for (calls += *calls == '?'; *calls; calls++) {
        struct sprof_location location = {(uint64_t)*calls, kernel(), 0};
        stack = sprof_catalog_add_stack(
            catalog, (struct sprof_stack){stack, sprof_catalog_add_location(catalog, location)});
    }
    struct sprof_sample sample = {
        .weight = weight,
        .event = event,
        .stack = stack,
        .attributes = attributes,
        .thread = sprof_catalog_add_thread(catalog, &(struct sprof_thread){1, tid, "t", "p"})};
    struct sprof_sink sink = sprof_live_listener(live)->sink;
    ck_assert(sink.take(sink.context, &sample, &error));
}

static void end_second(void)
{
    const struct sprof_record_listener *listener = sprof_live_listener(live);
    sprof_tally_add(&run.tallies[SPROF_RUN_END_NS], SPROF_NS_PER_S);
    ck_assert(listener->end_batch(listener->sink.context, catalog, &run, &error));
}

static void look(struct sprof_live_query query)
{
    ck_assert(sprof_live_update(live, &error));
    sprof_live_table_free(table);
    table = sprof_live_tabulate(live, &query, &error);
    ck_assert_ptr_nonnull(table);
}

static void assert_row(size_t index, const char *name, double self, double total)
{
    ck_assert_uint_gt(table->row_count, index);
    ck_assert_str_eq(table->rows[index].name, name);
    ck_assert_double_eq_tol(table->rows[index].self, self, 1e-9);
    ck_assert_double_eq_tol(table->rows[index].total, total, 1e-9);
}

static void add_mixture(void)
{
    name_functions("mabf");
    add("maa", 50, 0, 1);
    add("mab", 30, 2, 2);
    add("?b", 10, 0, 2);
    add("m", 10, 0, 1);
    add("mf", 7, 1, 1);
    end_second();
    look((struct sprof_live_query){0});
}

START_TEST(shares_are_weighted_and_recursion_counts_once)
{
    add_mixture();
    assert_row(0, "a", 0.5, 0.8);
    assert_row(1, "b", 0.4, 0.4);
    assert_row(2, "m", 0.1, 0.9);
    ck_assert_uint_eq(table->samples, 4);
    ck_assert_double_eq(table->whole_stacks, 0.8);
    assert_contains(table->notes[0], "20.0% of stacks are deeper");
    look((struct sprof_live_query){.by_total = true});
    assert_row(0, "m", 0.1, 0.9);
}

START_TEST(a_query_chooses_callers_a_thread_or_an_event)
{
    add_mixture();
    look((struct sprof_live_query){SPROF_LIVE_CALLERS, .function = table->rows[1].function});
    assert_row(0, "a", 0.3, 0.3);
    assert_row(1, "[truncated]", 0.1, 0.1);
    look((struct sprof_live_query){.view = SPROF_LIVE_THREADS});
    assert_row(1, "t", 0.4, 0.4);
    look((struct sprof_live_query){.tid = table->rows[1].tid});
    assert_row(0, "b", 1, 1);
    look((struct sprof_live_query){.event = 3});
    ck_assert_str_eq(table->event, "faults");
    ck_assert_uint_eq(table->event_count, 2);
    assert_row(0, "f", 1, 1);
}

START_TEST(samples_wait_for_a_late_update_and_leave_with_the_window)
{
    name_functions("ab");
    sprof_tally_add(&run.tallies[SPROF_RUN_LOST], 5);
    for (int second = 0; second < WINDOW_S; second++) {
        add(second < 2 ? "a" : "b", 1, 0, 1);
        end_second();
    }
    look((struct sprof_live_query){0});
    assert_row(1, "a", 0.2, 0.2);
    ck_assert_uint_eq(table->lost, 5);
    end_second();
    end_second();
    look((struct sprof_live_query){0});
    assert_row(0, "b", 1, 1);
    ck_assert_uint_eq(table->span_ns, WINDOW_S * SPROF_NS_PER_S);
    ck_assert_uint_eq(table->lost, 0);
    add("a", 1, 0, 1);
    end_second();
    sprof_live_reset(live);
    look((struct sprof_live_query){0});
    ck_assert_uint_eq(table->samples, 0);
}

START_TEST(rows_outlast_resets_of_the_catalog_of_which_only_three_are_kept)
{
    for (int era = 0; era < 8; era++) {
        name_functions("ab");
        add(era % 2 ? "ab" : "b", 1, 0, 1);
        end_second();
        if (_i)
            look((struct sprof_live_query){0});
        sprof_catalog_reset(catalog);
    }
    look((struct sprof_live_query){0});
    assert_row(0, "b", 1, 1);
    assert_row(1, "a", 0, 2.0 / 3);
    ck_assert_uint_eq(table->span_ns, 3 * SPROF_NS_PER_S);
}

START_TEST(a_name_may_come_after_its_samples)
{
    add("a", 1, 0, 1);
    end_second();
    look((struct sprof_live_query){0});
    ck_assert_double_eq(table->named, 0);
    name_functions("a");
    end_second();
    look((struct sprof_live_query){0});
    assert_row(0, "a", 1, 1);
}

START_TEST(the_share_of_bursts_is_that_of_the_window)
{
    ck_assert(sprof_run_set_property(&run, SPROF_PROPERTY_SCOPE, "thread"));
    sprof_tally_set(&run.events[0].tallies[SPROF_EVENT_BURST_SAMPLES], 2);
    add_mixture();
    ck_assert_str_eq(table->sampling, "a counter on each thread, in bursts for 40% of the samples, "
                                      "stacks copied by the kernel");
    sprof_live_reset(live);
    add_mixture();
    ck_assert_str_eq(table->sampling, "a counter on each thread, stacks copied by the kernel");
}

/* Gives the samples of sprof.data to the live profile, as a recorder would. */
static void replay_recording(void)
{
    const struct sprof_record_listener *listener = sprof_live_listener(live);
    sprof_run_clear(&run);
    ck_assert(sprof_read("sprof.data", NULL, catalog, &run, listener->sink, &error));
    ck_assert(listener->end_batch(listener->sink.context, catalog, &run, &error));
}

static void record_troubled_run(void)
{
    struct synthetic *recording = synthetic_start("sprof.data");
    synthetic_add(recording, "main|parse|parse|libc.so!copy", 40);
    recording->next.weight *= 3;
    synthetic_add(recording, "main|emit|libc.so!copy", 20);
    recording->thread = (struct sprof_thread){10, 11, "worker", "app"};
    synthetic_add(recording, "main|emit|?", 9);
    recording->end = SPROF_STACK_CUT_COPY;
    synthetic_add(recording, "libc.so!copy", 7);
    struct sprof_event *misses = synthetic_event(recording, "misses", 0);
    synthetic_add(recording, "emit", 5);
    sprof_tally_set(&misses->tallies[SPROF_EVENT_ENABLED_NS], 1000);
    sprof_tally_set(&misses->tallies[SPROF_EVENT_RUNNING_NS], 400);
    sprof_tally_set(&recording->run.tallies[SPROF_RUN_LOST], 3);
    sprof_tally_set(&recording->run.tallies[SPROF_RUN_CPU_NS], SPROF_NS_PER_S);
    synthetic_finish(recording);
}

static void assert_as_reported(struct sprof_live_query query, const json_t *report,
                               const char *name)
{
    look(query);
    const json_t *rows = json_object_get(report, "rows");
    ck_assert_uint_gt(table->row_count, 0);
    ck_assert_uint_eq(table->row_count, json_array_size(rows));
    for (size_t i = 0; i < table->row_count; i++) {
        const json_t *row = json_array_get(rows, i);
        assert_row(i, json_string_value(json_object_get(row, name)),
                   number_at(row, "self/cpu-clock/percent") / 100,
                   number_at(row, "total/cpu-clock/percent") / 100);
        ck_assert_double_eq((double)table->rows[i].samples,
                            number_at(row, "self/cpu-clock/samples"));
    }
    ck_assert_double_eq((double)table->lost, number_at(report, "summary/lost"));
    ck_assert_double_eq_tol(table->whole_stacks, number_at(report, "summary/stacks_complete"),
                            1e-9);
    ck_assert_double_eq_tol(table->named, number_at(report, "summary/symbols_resolved"), 1e-9);
    const json_t *notes = json_object_get(json_object_get(report, "summary"), "notes");
    ck_assert_uint_eq(table->note_count, json_array_size(notes));
    for (size_t i = 0; i < table->note_count; i++)
        ck_assert_str_eq(table->notes[i], json_string_value(json_array_get(notes, i)));
}

START_TEST(top_shows_what_report_does_of_the_same_samples)
{
    record_troubled_run();
    replay_recording();
    input.own_code = _i;
    const json_t *report = report_json(input, OPTIONS());
    assert_contains(notes_in(report), "multiplexing");
    assert_contains(notes_in(report), "of the CPU time got no samples");
    assert_as_reported((struct sprof_live_query){0}, report, "function");
    assert_as_reported((struct sprof_live_query){SPROF_LIVE_CALLERS,
                                                 .function = table->rows[0].function,
                                                 .by_total = true},
                       report_json(input, OPTIONS(.callers = "copy")), "function");
    assert_row(2, "[truncated]", 21.0 / 148, 21.0 / 148);
    assert_as_reported((struct sprof_live_query){.view = SPROF_LIVE_LINES},
                       report_json(input, OPTIONS(.by = "line")), "function");
    assert_as_reported((struct sprof_live_query){.view = SPROF_LIVE_THREADS},
                       report_json(input, OPTIONS(.by = "thread")), "thread");
    struct sprof_input one_thread = input;
    one_thread.tids = (struct sprof_ids){&(int32_t){11}, 1};
    assert_as_reported((struct sprof_live_query){.tid = 11}, report_json(one_thread, OPTIONS()),
                       "function");
}

static void add_in_state(const char *calls, uint64_t weight, enum sprof_thread_state state)
{
    attributes = sprof_catalog_add_attributes(
        catalog, &(struct sprof_attributes){.values = {[SPROF_ATTRIBUTE_STATE] = state}});
    add(calls, weight, run.event_count - 1, 1);
}

START_TEST(the_waits_for_work_come_before_the_long_tail_of_the_work)
{
    ck_assert(sprof_run_add_event(&run, &(struct sprof_event){.name = "wall-clock",
                                                              .meaning = "",
                                                              .flags = SPROF_EVENT_IS_WALL_CLOCK}));
    name_functions("abcdefghijklw");
    for (const char *letter = "abcdefghijkl"; *letter; letter++)
        add_in_state((char[]){*letter, '\0'}, 1, SPROF_STATE_RUNNING);
    add_in_state("w", 88, SPROF_STATE_NETWORK);
    end_second();
    look((struct sprof_live_query){.view = SPROF_LIVE_WAITS});
    ck_assert_uint_eq(table->row_count, 13);
    assert_row(0, "a", 0.01, 0.01);
    assert_row(10, "w", 0.88, 0.88);
}

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, shares_are_weighted_and_recursion_counts_once);
    tcase_add_test(tests, a_query_chooses_callers_a_thread_or_an_event);
    tcase_add_test(tests, samples_wait_for_a_late_update_and_leave_with_the_window);
    tcase_add_loop_test(tests, rows_outlast_resets_of_the_catalog_of_which_only_three_are_kept, 0,
                        2);
    tcase_add_test(tests, the_share_of_bursts_is_that_of_the_window);
    tcase_add_loop_test(tests, top_shows_what_report_does_of_the_same_samples, 0, 2);
    tcase_add_test(tests, the_waits_for_work_come_before_the_long_tail_of_the_work);
    tcase_add_test(tests, a_name_may_come_after_its_samples);
}
