#include <linux/perf_event.h>

#include "analysis/synthetic.h"
#include "sprof/recorder.h"

static void set_ms(struct sprof_tally *tally, uint64_t milliseconds)
{
    sprof_tally_set(tally, milliseconds * SPROF_NS_PER_MS);
}

static struct synthetic *start_with_cpu_ms(uint64_t user, uint64_t kernel)
{
    struct synthetic *recording = synthetic_start("sprof.data");
    set_ms(&recording->run.tallies[SPROF_RUN_CPU_NS], user + kernel);
    set_ms(&recording->run.tallies[SPROF_RUN_USER_NS], user);
    set_ms(&recording->run.tallies[SPROF_RUN_KERNEL_NS], kernel);
    sprof_tally_set(&recording->run.tallies[SPROF_RUN_LOST], 0);
    return recording;
}

static json_t *finish(struct synthetic *recording)
{
    synthetic_finish(recording);
    return report_json(INPUT(), OPTIONS());
}

START_TEST(a_sound_profile_has_no_notes)
{
    struct synthetic *recording = start_with_cpu_ms(900, 100);
    synthetic_add(recording, "main", 990);
    json_t *report = finish(recording);
    ck_assert_str_eq(
        keep(json_dumps(json_object_get(report, "summary"), JSON_REAL_PRECISION(9))),
        "{\"start\": \"2030-01-31T14:00:00.000Z\", \"end\": \"2030-01-31T14:00:00.990Z\", "
        "\"duration_s\": 0.99, \"cpu_time_s\": 1.0, \"cpu_time_is_estimate\": false, "
        "\"cpu_time_covered\": 0.99, "
        "\"lost\": 0, \"stacks_complete\": 1.0, \"symbols_resolved\": 1.0, "
        "\"ipc\": null, \"ghz\": null, \"user_time_s\": 0.9, \"kernel_time_s\": 0.1, "
        "\"sampling\": {\"trigger\": \"timer\", \"scope\": null, \"burst_share\": null, "
        "\"stack_copy\": null, \"description\": null}, \"ending\": null, "
        "\"idle_threads\": null, \"notes\": []}");
}

START_TEST(what_is_unknown_is_null)
{
    struct synthetic *recording = synthetic_start("sprof.data");
    recording->end = SPROF_STACK_UNVERIFIED;
    synthetic_add(recording, "main", 5);
    json_t *summary = json_object_get(finish(recording), "summary");
    static const char *const unknown[] = {"cpu_time_s", "cpu_time_covered", "lost",
                                          "stacks_complete"};
    for (size_t i = 0; i < SPROF_COUNT_OF(unknown); i++)
        ck_assert_msg(json_is_null(json_object_get(summary, unknown[i])), "%s", unknown[i]);
}

START_TEST(no_samples_is_no_error)
{
    json_t *report = finish(start_with_cpu_ms(1, 0));
    ck_assert_str_eq(rows_in_brief(report, "function"), "");
    assert_contains(report_text(INPUT(), OPTIONS(.tree = true)), "there are no samples");
    assert_contains(report_text(INPUT(), OPTIONS()), "there are no samples");
}

START_TEST(each_shortfall_has_its_remedy)
{
    struct synthetic *recording = start_with_cpu_ms(100, 0);
    sprof_tally_set(&recording->run.tallies[SPROF_RUN_LOST], 15);
    sprof_tally_set(&recording->run.tallies[SPROF_RUN_DROPPED], 10);
    sprof_tally_set(&recording->run.events[0].tallies[SPROF_EVENT_THROTTLES], 3);
    ck_assert(sprof_run_note(&recording->run, "a word from the recorder"));
    synthetic_add(recording, "main|?", 20);
    recording->end = SPROF_STACK_LIMITED;
    synthetic_add(recording, "near", 70);
    recording->end = SPROF_STACK_CUT_COPY;
    synthetic_add(recording, "deep", 10);
    json_t *report = finish(recording);
    ck_assert_double_eq(number_at(report, "summary/lost"), 25);
    ck_assert_double_eq(number_at(report, "summary/stacks_complete"), 0.9);
    ck_assert_double_eq(number_at(report, "summary/symbols_resolved"), 0.8);
    const char *notes = notes_in(report);
    assert_contains(notes, "a word from the recorder");
    assert_contains(notes, "15 samples were lost (12.0%) because the recorder fell behind");
    assert_contains(notes, "10 samples were dropped (8.0%)");
    assert_contains(notes, "throttled cpu-clock 3 times");
    assert_contains(notes, "10.0% of stacks are deeper than the stack copy");
    assert_contains(notes, "--depth");
    assert_contains(notes, "app");
}

START_TEST(go_is_not_told_to_add_frame_pointers)
{
    struct synthetic *recording = start_with_cpu_ms(100, 0);
    synthetic_add(recording, "runtime.goexit|main.work", 70);
    static const enum sprof_stack_end ends[] = {SPROF_STACK_CUT_COPY, SPROF_STACK_CUT_INVALID,
                                                SPROF_STACK_CUT_CHAIN};
    for (size_t i = 0; i < SPROF_COUNT_OF(ends); i++) {
        recording->end = ends[i];
        synthetic_add(recording, "main.work", 10);
    }
    const char *notes = notes_in(finish(recording));
    assert_contains(notes, "deeper than the stack copy: record as root");
    assert_contains(notes, "where Go's runtime changed stacks");
    ck_assert(!strstr(notes, "-fno-omit-frame-pointer") && !strstr(notes, "made no sense"));
}

START_TEST(cgo_is_told_to_add_frame_pointers_to_its_c)
{
    struct synthetic *recording = start_with_cpu_ms(100, 0);
    recording->end = SPROF_STACK_CUT_INVALID;
    synthetic_add(recording, "runtime.asmcgocall.abi0|libc.so!qsort", 100);
    assert_contains(notes_in(finish(recording)), "build that C");
}

START_TEST(root_is_offered_for_registers_only_where_it_would_get_more)
{
    struct synthetic *recording = start_with_cpu_ms(100, 0);
    if (_i > 0)
        synthetic_event(recording, SPROF_WALL_CLOCK_NAME, SPROF_EVENT_IS_WALL_CLOCK);
    if (_i > 1)
        ck_assert(sprof_run_set_property(&recording->run, SPROF_PROPERTY_STACK_COPY, "bpf"));
    recording->end = SPROF_STACK_CUT_NO_REGISTERS;
    synthetic_add(recording, "work", 100);
    const char *notes = notes_in(finish(recording));
    assert_contains(notes, "had no user registers");
    ck_assert_int_eq(strstr(notes, "root gets") != NULL, _i == 1);
}

START_TEST(a_copy_that_was_chosen_is_named_as_the_limit)
{
    struct synthetic *recording = start_with_cpu_ms(100, 0);
    ck_assert(_i ? sprof_run_set_property(&recording->run, SPROF_PROPERTY_RECORDER, "perf 6.1")
                 : sprof_run_set_property(&recording->run, SPROF_PROPERTY_STACK_SIZE, "8192"));
    recording->end = SPROF_STACK_CUT_COPY;
    synthetic_add(recording, "deep", 100);
    assert_contains(notes_in(finish(recording)),
                    _i ? "--call-graph dwarf,65528" : "record without --stack-size");
}

START_TEST(a_high_rate_is_named_where_it_limits_the_copy)
{
    struct synthetic *recording = start_with_cpu_ms(100, 0);
    ck_assert(sprof_run_set_property(&recording->run, SPROF_PROPERTY_STACK_COPY, "bpf"));
    recording->run.events[0].frequency = _i == 0 ? 999 : 9999;
    recording->end = SPROF_STACK_CUT_COPY;
    synthetic_add(recording, "deep", 100);
    assert_contains(notes_in(finish(recording)), _i == 0 ? "at most 1 MiB" : "lower the rate (-F)");
}

START_TEST(an_event_with_a_period_is_not_told_to_change_its_frequency)
{
    struct synthetic *recording = synthetic_start("sprof.data");
    ck_assert(sprof_run_set_property(&recording->run, SPROF_PROPERTY_SCOPE, "thread"));
    ck_assert(sprof_run_set_property(&recording->run, SPROF_PROPERTY_STACK_COPY, "none"));
    recording->run.events[0].flags = SPROF_EVENT_COUNT_ONLY;
    struct sprof_event *event =
        synthetic_event(recording, _i ? "sched:sched_switch" : "uprobe:app:f", 0);
    event->type = _i ? PERF_TYPE_TRACEPOINT : PERF_TYPE_SOFTWARE;
    event->frequency = 0;
    event->period = 1;
    sprof_tally_set(&recording->run.tallies[SPROF_RUN_LOST], 5);
    recording->end = SPROF_STACK_CUT_SHED;
    synthetic_add(recording, "main|f", 3);
    const char *notes = notes_in(finish(recording));
    assert_contains(notes, "fell behind: raise the period (-c)");
    assert_contains(notes, "too busy: raise the period (-c)");
    const char *text = report_text(INPUT(), OPTIONS());
    assert_contains(text, _i ? "by a tracepoint on each thread, from"
                             : "by a probe on each thread, from");
    ck_assert_ptr_null(strstr(text, "-F"));
}

START_TEST(own_code_offers_java_no_compiler_flag)
{
    struct synthetic *recording = start_with_cpu_ms(100, 0);
    synthetic_add(recording, "libjvm.so!JavaMain|work", 100);
    synthetic_finish(recording);
    const char *notes = notes_in(report_json(INPUT(.own_code = true), OPTIONS()));
    assert_contains(notes, "choose your packages with --focus");
    ck_assert_ptr_null(strstr(notes, "--own-dir"));
}

START_TEST(unsampled_time_is_explained)
{
    struct synthetic *recording = start_with_cpu_ms(700, 300);
    recording->run.events[0].flags |= SPROF_EVENT_NO_KERNEL;
    synthetic_add(recording, "main", 500);
    json_t *report = finish(recording);
    ck_assert_double_eq(number_at(report, "summary/cpu_time_covered"), 0.5);
    assert_contains(notes_in(report), "30% of the CPU time was in the kernel");
    assert_contains(notes_in(report), "20% of the CPU time got no samples");
}

#define UNEXPLAINED "% of the CPU time got no samples, and nothing that was recorded explains it\n"

/* Of a second, 400 ms are missing. */
START_TEST(a_cause_explains_no_more_than_its_size)
{
    static const struct {
        enum sprof_run_tally tally;
        uint64_t value;
        const char *cause;
        const char *rest;
    } cases[] = {
        {SPROF_RUN_LOST, 1, "1 sample was lost", "40" UNEXPLAINED},
        {SPROF_RUN_LOST, 400, "400 samples were lost", NULL},
        {SPROF_RUN_DROPPED, 100, "100 samples were dropped", "30" UNEXPLAINED},
        {SPROF_RUN_PART_PERIODS_NS, 2 * SPROF_NS_PER_MS, "", "40" UNEXPLAINED},
        {SPROF_RUN_PART_PERIODS_NS, 100 * SPROF_NS_PER_MS,
         "10% of the CPU time got no samples, which the periods", "30" UNEXPLAINED},
        {SPROF_RUN_PART_PERIODS_NS, 900 * SPROF_NS_PER_MS,
         "40% of the CPU time got no samples, which the periods", NULL},
        {SPROF_RUN_UNFOLLOWED_NS, 250 * SPROF_NS_PER_MS,
         "25% of the CPU time got no samples because tasks left", "15" UNEXPLAINED},
    };
    struct synthetic *recording = start_with_cpu_ms(1000, 0);
    sprof_tally_set(&recording->run.tallies[cases[_i].tally], cases[_i].value);
    synthetic_add(recording, "main", 600);
    const char *notes = notes_in(finish(recording));
    assert_contains(notes, cases[_i].cause);
    ck_assert_int_eq(strstr(notes, "CAP_BPF") != NULL, strstr(cases[_i].cause, "periods") != NULL);
    if (cases[_i].rest)
        assert_contains(notes, cases[_i].rest);
    else
        ck_assert_ptr_null(strstr(notes, UNEXPLAINED));
}

START_TEST(throttling_and_multiplexing_explain_only_their_own_time)
{
    struct synthetic *recording = start_with_cpu_ms(1000, 0);
    struct sprof_tally *tallies = recording->run.events[0].tallies;
    sprof_tally_set(&tallies[SPROF_EVENT_THROTTLES], 1);
    set_ms(&tallies[SPROF_EVENT_THROTTLED_NS], 50);
    set_ms(&tallies[SPROF_EVENT_ENABLED_NS], 1000);
    set_ms(&tallies[SPROF_EVENT_RUNNING_NS], 900);
    synthetic_add(recording, "main", 600);
    assert_contains(notes_in(finish(recording)), "25" UNEXPLAINED);
}

START_TEST(the_losses_of_one_event_leave_the_coverage_of_another)
{
    struct synthetic *recording = start_with_cpu_ms(1000, 0);
    sprof_tally_set(&recording->run.tallies[SPROF_RUN_LOST], 5000);
    sprof_tally_set(&recording->run.events[0].tallies[SPROF_EVENT_LOST], 0);
    synthetic_add(recording, "main", 1000);
    sprof_tally_set(&synthetic_event(recording, "page-faults", 0)->tallies[SPROF_EVENT_LOST], 5000);
    synthetic_add(recording, "main", 10);
    ck_assert_double_eq(number_at(finish(recording), "summary/cpu_time_covered"), 1);
}

START_TEST(the_summary_says_how_samples_were_taken)
{
    struct synthetic *recording = synthetic_start("sprof.data");
    ck_assert(sprof_run_set_property(&recording->run, SPROF_PROPERTY_SCOPE, _i ? "cpu" : "thread"));
    if (_i) {
        ck_assert(sprof_run_set_property(&recording->run, SPROF_PROPERTY_STACK_COPY, "bpf"));
        recording->run.events[0].flags = 0;
    } else {
        sprof_tally_set(&recording->run.events[0].tallies[SPROF_EVENT_BURST_SAMPLES], 40);
    }
    recording->end = SPROF_STACK_CUT_COPY;
    synthetic_add(recording, "deep", 100);
    json_t *report = finish(recording);
    assert_contains(report_text(INPUT(), OPTIONS()),
                    _i ? "\nSampled by a counter on each CPU, stacks copied by BPF, from 2030-"
                       : "\nSampled by a timer on each thread, in bursts for 40% of the samples, "
                         "stacks copied by the kernel, from 2030-");
    const char *json = keep(json_dumps(report, JSON_REAL_PRECISION(9)));
    assert_contains(
        json,
        _i ? "\"counter\", \"scope\": \"cpu\", \"burst_share\": 0.0, \"stack_copy\": \"bpf\""
           : "\"timer\", \"scope\": \"thread\", \"burst_share\": 0.4, \"stack_copy\": \"kernel\"");
    ck_assert_int_eq(strstr(notes_in(report), "CAP_BPF") != NULL, !_i);
    ck_assert_ptr_null(strstr(notes_in(report), "--stack-size"));
}

START_TEST(a_lone_event_is_not_told_to_have_less_company)
{
    struct synthetic *recording = start_with_cpu_ms(1000, 0);
    recording->run.events[0].branch_filter = 1;
    set_ms(&recording->run.events[0].tallies[SPROF_EVENT_ENABLED_NS], 1000);
    set_ms(&recording->run.events[0].tallies[SPROF_EVENT_RUNNING_NS], 0);
    assert_contains(notes_in(finish(recording)),
                    "unknown: stop other users of the counters, or record with --branches none\n");
}

START_TEST(only_who_typed_a_modifier_is_told_to_drop_it)
{
    static const char *const names[] = {"task-clock", "cpu/cycles/", "cycles:pu", "cpu/cycles/u"};
    struct synthetic *recording = start_with_cpu_ms(500, 500);
    recording->run.events[0].flags |= SPROF_EVENT_COUNT_ONLY;
    synthetic_event(recording, names[_i], SPROF_EVENT_IS_CLOCK | SPROF_EVENT_NO_KERNEL);
    synthetic_add(recording, "main", 500);
    const char *notes = notes_in(finish(recording));
    ck_assert_int_eq(strstr(notes, "without :u") != NULL, _i >= 2);
    ck_assert_int_eq(strstr(notes, "CAP_PERFMON") != NULL, _i < 2);
}

START_TEST(lost_samples_are_not_covered_whatever_the_weights_of_the_rest)
{
    struct synthetic *recording = start_with_cpu_ms(1000, 0);
    sprof_tally_set(&recording->run.tallies[SPROF_RUN_LOST], 750);
    recording->next.weight = 4 * SPROF_NS_PER_MS;
    synthetic_add(recording, "main", 250);
    ck_assert_double_eq(number_at(finish(recording), "summary/cpu_time_covered"), 0.25);
}

/* As on a hybrid CPU: each core type's event is always enabled, and runs for a part of the time. */
START_TEST(cycles_cover_the_time_that_they_held_a_counter)
{
    uint64_t running_ms = _i ? 250 : 500;
    struct synthetic *recording = start_with_cpu_ms(1000, 0);
    recording->run.events[0].flags |= SPROF_EVENT_COUNT_ONLY;
    recording->next.weight = 1000;
    for (int core_type = 0; core_type < 2; core_type++) {
        struct sprof_event *event = synthetic_event(recording, "cycles", SPROF_EVENT_IS_CYCLES);
        sprof_tally_set(&event->tallies[SPROF_EVENT_COUNTED], 100000);
        set_ms(&event->tallies[SPROF_EVENT_ENABLED_NS], 1000);
        set_ms(&event->tallies[SPROF_EVENT_RUNNING_NS], running_ms);
        synthetic_add(recording, "main", 98);
    }
    json_t *report = finish(recording);
    ck_assert_double_eq_tol(number_at(report, "summary/cpu_time_covered"), _i ? 0.49 : 0.98, 1e-9);
    ck_assert_str_eq(notes_in(report),
                     _i ? "cycles had a counter for only 50% of the time "
                          "(multiplexing), so its counts are scaled up: stop other users of the "
                          "counters, or record with -e cpu-clock\n"
                        : "");
}

START_TEST(an_event_that_never_had_a_counter_is_not_said_to_be_scaled)
{
    struct synthetic *recording = start_with_cpu_ms(1000, 0);
    struct sprof_event *event = synthetic_event(recording, "cache-misses", 0);
    set_ms(&event->tallies[SPROF_EVENT_ENABLED_NS], 1000);
    set_ms(&event->tallies[SPROF_EVENT_RUNNING_NS], 0);
    recording->next.event = 0;
    synthetic_add(recording, "main", 1000);
    ck_assert_str_eq(notes_in(finish(recording)),
                     "cache-misses never had a counter, so its counts are "
                     "unknown: record fewer events at once\n");
}

START_TEST(only_a_missing_binary_that_matters_is_noted)
{
    struct synthetic *recording = start_with_cpu_ms(1000, 0);
    synthetic_add(recording, "main", 899);
    static const char *const paths[] = {"/absent/rare.so", "/absent/busy.so"};
    for (unsigned i = 0; i < 2; i++) {
        struct sprof_module module = {.kind = SPROF_MODULE_FILE, .path = paths[i]};
        uint32_t id = sprof_catalog_add_module(recording->catalog, &module);
        synthetic_add_location(recording, (struct sprof_location){.module = id}, i ? 100 : 1);
    }
    const char *notes = notes_in(finish(recording));
    assert_contains(notes, "busy.so");
    ck_assert_ptr_null(strstr(notes, "rare.so"));
}

START_TEST(overlapping_recordings_count_their_time_once)
{
    static const char *const paths[] = {"a", "b", "c"};
    static const uint64_t delays_ms[] = {5000, 0, 50};
    for (size_t i = 0; i < 3; i++) {
        struct synthetic *recording = synthetic_start(paths[i]);
        recording->run.tallies[SPROF_RUN_WALL_START_NS].value += delays_ms[i] * SPROF_NS_PER_MS;
        set_ms(&recording->run.tallies[SPROF_RUN_CPU_NS], 100);
        synthetic_add(recording, "main", 100);
        synthetic_finish(recording);
    }
    json_t *report = report_json(INPUT(.paths = {paths, 3}), OPTIONS());
    ck_assert_double_eq(number_at(report, "summary/duration_s"), 0.25);
    ck_assert_double_eq(number_at(report, "summary/cpu_time_s"), 0.3);
}

START_TEST(a_file_with_nothing_left_is_an_error_only_on_its_own)
{
    struct synthetic *cut = synthetic_start("cut");
    struct sprof_error error;
    ck_assert(sprof_writer_flush(cut->writer, &error));
    synthetic_add(cut, "main", 5);
    synthetic_finish(cut);
    run_ok(ARGV("truncate", "--size=-1", "cut"));
    struct synthetic *whole = synthetic_start("whole");
    synthetic_add(whole, "main", 5);
    synthetic_finish(whole);
    assert_contains(report_error(INPUT(.paths = STRINGS("cut")), OPTIONS()),
                    "cut is incomplete or damaged");
    assert_contains(notes_in(report_json(INPUT(.paths = STRINGS("cut", "whole")), OPTIONS())),
                    "cut is incomplete");
}

START_TEST(jit_code_is_not_told_to_use_a_compiler_flag)
{
    struct synthetic *recording = synthetic_start("sprof.data");
    synthetic_add(recording, "main|fib", 75);
    recording->end = SPROF_STACK_CUT_NO_CFI;
    synthetic_add(recording, "fib", 25);
    assert_contains(notes_in(finish(recording)), "25.0% of stacks end in JIT code");
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_file_with_nothing_left_is_an_error_only_on_its_own);
    tcase_add_test(tests, a_sound_profile_has_no_notes);
    tcase_add_test(tests, what_is_unknown_is_null);
    tcase_add_test(tests, no_samples_is_no_error);
    tcase_add_test(tests, each_shortfall_has_its_remedy);
    tcase_add_test(tests, go_is_not_told_to_add_frame_pointers);
    tcase_add_loop_test(tests, a_high_rate_is_named_where_it_limits_the_copy, 0, 2);
    tcase_add_loop_test(tests, an_event_with_a_period_is_not_told_to_change_its_frequency, 0, 2);
    tcase_add_test(tests, cgo_is_told_to_add_frame_pointers_to_its_c);
    tcase_add_loop_test(tests, a_copy_that_was_chosen_is_named_as_the_limit, 0, 2);
    tcase_add_loop_test(tests, root_is_offered_for_registers_only_where_it_would_get_more, 0, 3);
    tcase_add_test(tests, own_code_offers_java_no_compiler_flag);
    tcase_add_test(tests, unsampled_time_is_explained);
    tcase_add_loop_test(tests, a_cause_explains_no_more_than_its_size, 0, 7);
    tcase_add_test(tests, throttling_and_multiplexing_explain_only_their_own_time);
    tcase_add_test(tests, the_losses_of_one_event_leave_the_coverage_of_another);
    tcase_add_loop_test(tests, the_summary_says_how_samples_were_taken, 0, 2);
    tcase_add_test(tests, a_lone_event_is_not_told_to_have_less_company);
    tcase_add_loop_test(tests, only_who_typed_a_modifier_is_told_to_drop_it, 0, 4);
    tcase_add_test(tests, lost_samples_are_not_covered_whatever_the_weights_of_the_rest);
    tcase_add_loop_test(tests, cycles_cover_the_time_that_they_held_a_counter, 0, 2);
    tcase_add_test(tests, an_event_that_never_had_a_counter_is_not_said_to_be_scaled);
    tcase_add_test(tests, only_a_missing_binary_that_matters_is_noted);
    tcase_add_test(tests, overlapping_recordings_count_their_time_once);
    tcase_add_test(tests, jit_code_is_not_told_to_use_a_compiler_flag);
}
