/* Reports on a made-up recording of the wall clock. */
#include "analysis/synthetic.h"

#define BY(view) OPTIONS(.by = (view))

static struct synthetic *recording;

static void add(int32_t tid, enum sprof_thread_state state, bool is_dormant, const char *stack,
                unsigned ms)
{
    recording->thread.tid = tid;
    synthetic_state(recording, state, is_dormant);
    synthetic_add(recording, stack, ms);
}

/* Thread 2 sleeps before it first runs, and threads 3 and 4 never run. */
static void record_server(void)
{
    recording = synthetic_start("sprof.data");
    recording->thread.tid = 1;
    synthetic_add(recording, "main|parse", 10);
    sprof_tally_set(&recording->run.tallies[SPROF_RUN_CPU_NS], 20 * SPROF_NS_PER_MS);
    add(1, SPROF_STATE_RUNNING, false, "main|parse", 10);
    add(1, SPROF_STATE_LOCK, false, "main|commit|libc.so.6!futex_wait", 50);
    add(1, SPROF_STATE_DISK, false, "main|flush|libc.so.6!fsync", 20);
    add(2, SPROF_STATE_NETWORK, true, "serve|libc.so.6!epoll_wait", 100);
    add(2, SPROF_STATE_NETWORK, false, "serve|libc.so.6!epoll_wait", 20);
    add(3, SPROF_STATE_OTHER, true, "pool|libc.so.6!futex_wait", 300);
    add(4, SPROF_STATE_LOCK, true, "stuck|libc.so.6!futex_wait", 500);
    synthetic_finish(recording);
}

/* "lock 50, disk 20": each row's field, and its milliseconds. */
static const char *wall_rows(const json_t *report, const char *field)
{
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    const json_t *rows = json_object_get(report, "rows");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        fprintf(out, "%s%s %.0f", i ? ", " : "", json_string_value(json_object_get(row, field)),
                number_at(row, "self/wall-clock/count") / SPROF_NS_PER_MS);
    }
    fclose(out);
    return keep(text);
}

START_TEST(work_and_what_holds_it_up_come_before_larger_waits_for_work)
{
    record_server();
    ck_assert_str_eq(wall_rows(report_json(INPUT(), BY("state")), "state"),
                     "lock 50, disk 20, running 10, network 120");
    json_t *waits = report_json(INPUT(), BY("wait"));
    ck_assert_str_eq(wall_rows(waits, "function"), "commit 50, flush 20, parse 10, serve 120");
    ck_assert_ptr_eq(row_with(waits, "caller", "main"), row_with(waits, "function", "commit"));
    const char *screen = report_text(INPUT(), OPTIONS(0));
    assert_contains(screen, "Threads' time 0.20 s: running 5%, lock 25%, disk 10%, network 60%\n");
    assert_contains(screen,
                    "Function  Called from\n25.0%  0.05 s  held up  lock     commit    main\n");
}

START_TEST(threads_that_never_ran_are_counted_and_left_out_unless_asked_for)
{
    record_server();
    json_t *report = report_json(INPUT(), BY("state"));
    ck_assert_double_eq(number_at(report, "summary/idle_threads"), 2);
    assert_contains(notes_in(report), "2 threads never ran and are left out, 1 stuck on a lock");
    ck_assert_ptr_null(strstr(notes_in(report), "filters"));
    ck_assert_str_eq(wall_rows(report_json(INPUT(.idle = true), BY("state")), "state"),
                     "lock 550, disk 20, running 10, other 300, network 120");
    report = report_json(INPUT(.tids = {(const int32_t[]){3}, 1}), BY("state"));
    ck_assert_str_eq(wall_rows(report, "state"), "other 300");
    /* This export reads the samples a second time. */
    const char *script = export_text(INPUT(.event = "wall-clock"), "perf-script");
    assert_contains(script, "serve");
    ck_assert_ptr_null(strstr(script, "pool"));
}

START_TEST(a_state_filters_and_makes_the_wall_clock_lead)
{
    record_server();
    ck_assert_str_eq(export_text(INPUT(.states = STRINGS("Disk", "network")), "folded"),
                     "serve;epoll_wait 120\nmain;flush;fsync 20\n");
    assert_contains(report_error(INPUT(.states = STRINGS("locked")), OPTIONS(0)), "runnable, lock");
}

START_TEST(waiting_is_not_cpu_time)
{
    record_server();
    json_t *report = report_json(INPUT(), BY("function"));
    ck_assert_double_eq(number_at(report, "summary/cpu_time_covered"), 0.5);
    ck_assert_str_eq(export_text(INPUT(), "folded"), "main;parse 10\n");
}

/* One sample at 0.55 s stands for the half second before it. */
START_TEST(a_long_sample_counts_in_each_time_that_it_spans)
{
    recording = synthetic_start("sprof.data");
    recording->next.time_ns = SYNTHETIC_START_NS + 550 * SPROF_NS_PER_MS;
    synthetic_state(recording, SPROF_STATE_LOCK, false);
    recording->next.weight = 500 * SPROF_NS_PER_MS;
    synthetic_add(recording, "wait", 1);
    synthetic_finish(recording);
    static const char *const windows[][2] = {{"0.2,0.3", "lock 100"},
                                             {"0,0.1", "lock 50"},
                                             {"0.5,", "lock 50"},
                                             {"0,0.05", ""},
                                             {"0.55,", ""}};
    for (size_t i = 0; i < SPROF_COUNT_OF(windows); i++)
        ck_assert_str_eq(wall_rows(report_json(INPUT(.time = windows[i][0]), BY("state")), "state"),
                         windows[i][1]);
    json_t *times = report_json(INPUT(.event = "wall-clock"),
                                OPTIONS(.by = "time", .interval_ns = 200 * SPROF_NS_PER_MS));
    ck_assert_str_eq(wall_rows(times, "function"), "wait 150, wait 200, wait 150");
}

START_TEST(the_want_of_a_cpu_is_one_row_of_the_waits)
{
    recording = synthetic_start("sprof.data");
    add(1, SPROF_STATE_LOCK, false, "main|commit", 30);
    add(1, SPROF_STATE_RUNNABLE, false, "main|parse", 20);
    add(1, SPROF_STATE_RUNNABLE, false, "main|emit", 20);
    synthetic_finish(recording);
    ck_assert_str_eq(wall_rows(report_json(INPUT(), BY("wait")), "state"), "runnable 40, lock 30");
    assert_contains(report_text(INPUT(), OPTIONS(0)), "held up  runnable");
}

START_TEST(small_rows_of_work_leave_room_for_the_waits)
{
    recording = synthetic_start("sprof.data");
    add(1, SPROF_STATE_RUNNING, false, "main|a", 4);
    add(1, SPROF_STATE_RUNNING, false, "main|b", 3);
    add(1, SPROF_STATE_RUNNING, false, "main|c", 2);
    add(1, SPROF_STATE_RUNNING, false, "main|d", 1);
    add(1, SPROF_STATE_NETWORK, false, "main|query", 90);
    synthetic_finish(recording);
    ck_assert_str_eq(wall_rows(report_json(INPUT(), OPTIONS(.by = "wait", .top = 4)), "function"),
                     "a 4, b 3, c 2, query 90");
}

START_TEST(a_cut_stack_counts_for_its_time)
{
    recording = synthetic_start("sprof.data");
    add(1, SPROF_STATE_SLEEP, false, "main|nap", 100);
    recording->end = SPROF_STACK_CUT_COPY;
    recording->next.weight = 300 * SPROF_NS_PER_MS;
    synthetic_add(recording, "deep", 1);
    synthetic_finish(recording);
    json_t *report = report_json(INPUT(), BY("wait"));
    ck_assert_double_eq_tol(number_at(report, "summary/stacks_complete"), 0.25, 1e-4);
    assert_contains(notes_in(report), "75.0% of stacks are deeper");
}

START_TEST(a_merge_says_when_only_some_recordings_have_the_wall_clock)
{
    record_server();
    ck_assert_ptr_null(strstr(run_ok(SPROF("report")).out, "in only"));
    recording = synthetic_start("plain");
    synthetic_add(recording, "main", 1);
    synthetic_finish(recording);
    assert_contains(run_ok(SPROF("report", "plain", "sprof.data")).out,
                    "wall-clock is in only 1 of the 2 recordings");
}

START_TEST(a_diff_compares_cpu_time_unless_asked_for_waits)
{
    record_server();
    run_ok(ARGV("mv", "sprof.data", "before"));
    record_server();
    assert_contains(run_ok(SPROF("diff", "before", "sprof.data")).out,
                    "Total cpu-clock: 10.0 ms -> 10.0 ms");
    assert_contains(run_ok(SPROF("diff", "before", "sprof.data", "--state", "lock")).out,
                    "Total wall-clock: 50.0 ms -> 50.0 ms");
}

START_TEST(a_recording_without_the_wall_clock_is_refused)
{
    recording = synthetic_start("sprof.data");
    synthetic_add(recording, "main", 1);
    synthetic_finish(recording);
    assert_contains(report_error(INPUT(), BY("state")), "record with --wall");
    assert_contains(report_error(INPUT(.states = STRINGS("lock")), OPTIONS(0)), "with --wall");
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, work_and_what_holds_it_up_come_before_larger_waits_for_work);
    tcase_add_test(tests, threads_that_never_ran_are_counted_and_left_out_unless_asked_for);
    tcase_add_test(tests, a_state_filters_and_makes_the_wall_clock_lead);
    tcase_add_test(tests, waiting_is_not_cpu_time);
    tcase_add_test(tests, a_long_sample_counts_in_each_time_that_it_spans);
    tcase_add_test(tests, the_want_of_a_cpu_is_one_row_of_the_waits);
    tcase_add_test(tests, small_rows_of_work_leave_room_for_the_waits);
    tcase_add_test(tests, a_cut_stack_counts_for_its_time);
    tcase_add_test(tests, a_merge_says_when_only_some_recordings_have_the_wall_clock);
    tcase_add_test(tests, a_diff_compares_cpu_time_unless_asked_for_waits);
    tcase_add_test(tests, a_recording_without_the_wall_clock_is_refused);
}
