/* IPC, the clock, and counts that are scaled for time off the counter. */
#include <linux/perf_event.h>

#include "analysis/synthetic.h"

static void set_counts(struct sprof_event *event, double counted, uint64_t running_ms)
{
    sprof_tally_set(&event->tallies[SPROF_EVENT_COUNTED], (uint64_t)counted);
    sprof_tally_set(&event->tallies[SPROF_EVENT_ENABLED_NS], SPROF_NS_PER_S);
    sprof_tally_set(&event->tallies[SPROF_EVENT_RUNNING_NS], running_ms * SPROF_NS_PER_MS);
}

/* A second of CPU time, a fifth of it in the kernel. */
static struct synthetic *start(void)
{
    struct synthetic *recording = synthetic_start("sprof.data");
    recording->run.events[0].flags |= SPROF_EVENT_COUNT_ONLY;
    sprof_tally_set(&recording->run.tallies[SPROF_RUN_CPU_NS], SPROF_NS_PER_S);
    sprof_tally_set(&recording->run.tallies[SPROF_RUN_USER_NS], 800 * SPROF_NS_PER_MS);
    sprof_tally_set(&recording->run.tallies[SPROF_RUN_KERNEL_NS], 200 * SPROF_NS_PER_MS);
    return recording;
}

static void add_instructions(struct synthetic *recording, uint32_t flags, double counted,
                             uint64_t running_ms)
{
    struct sprof_event *event =
        synthetic_event(recording, "instructions", flags | SPROF_EVENT_COUNT_ONLY);
    event->type = PERF_TYPE_HARDWARE;
    event->config = PERF_COUNT_HW_INSTRUCTIONS;
    set_counts(event, counted, running_ms);
}

static struct sprof_event *add_cycles(struct synthetic *recording, uint32_t flags, double counted,
                                      uint64_t running_ms)
{
    struct sprof_event *event = synthetic_event(recording, "cycles", flags | SPROF_EVENT_IS_CYCLES);
    set_counts(event, counted, running_ms);
    recording->next.weight = (uint64_t)counted / 100;
    synthetic_add(recording, "main|hot", 75);
    synthetic_add(recording, "main", 25);
    return event;
}

static json_t *finish(struct synthetic *recording)
{
    synthetic_finish(recording);
    return report_json(INPUT(), OPTIONS(.by = "function"));
}

static json_t *first_event(const json_t *report)
{
    return json_array_get(json_object_get(report, "events"), 0);
}

START_TEST(multiplexed_counts_are_scaled)
{
    struct synthetic *recording = start();
    add_instructions(recording, 0, 1.5e9, 250);
    add_cycles(recording, 0, 1.5e9, 500);
    json_t *report = finish(recording);
    ck_assert_double_eq(number_at(report, "summary/ipc"), 2);
    ck_assert_double_eq(number_at(report, "summary/ghz"), 3);
    ck_assert_double_eq(number_at(first_event(report), "count"), 3e9);
    ck_assert_double_eq(number_at(first_event(report), "on_counter"), 0.5);
    json_t *hot = row_with(report, "function", "hot");
    ck_assert_double_eq(number_at(hot, "self/cycles/count"), 2.25e9);
    ck_assert_double_eq(number_at(hot, "self/cycles/samples"), 75);
    assert_contains(report_text(INPUT(), OPTIONS()), "at 3.00 GHz, IPC 2.00");
}

START_TEST(throttled_counts_are_scaled)
{
    struct synthetic *recording = start();
    struct sprof_event *cycles = add_cycles(recording, 0, 1.5e9, 1000);
    sprof_tally_set(&cycles->tallies[SPROF_EVENT_THROTTLES], 100);
    sprof_tally_set(&cycles->tallies[SPROF_EVENT_THROTTLED_NS], 250 * SPROF_NS_PER_MS);
    json_t *report = finish(recording);
    ck_assert_double_eq(number_at(report, "summary/ghz"), 2);
    ck_assert_double_eq(number_at(report, "summary/cpu_time_covered"), 0.75);
    ck_assert_double_eq(number_at(first_event(report), "count"), 2e9);
    ck_assert_double_eq(number_at(first_event(report), "throttles"), 100);
    assert_contains(notes_in(report), "its counts are scaled");
}

START_TEST(core_types_add_up_and_are_not_scaled)
{
    struct synthetic *recording = start();
    add_instructions(recording, 0, 5e9, 700);
    add_instructions(recording, 0, 1e9, 300);
    add_cycles(recording, 0, 3e9, 700);
    add_cycles(recording, 0, 1e9, 300);
    json_t *report = finish(recording);
    ck_assert_uint_eq(json_array_size(json_object_get(report, "events")), 1);
    ck_assert_double_eq(number_at(first_event(report), "count"), 4e9);
    ck_assert_double_eq(number_at(report, "summary/ipc"), 1.5);
    ck_assert_double_eq(number_at(report, "summary/ghz"), 4);
}

START_TEST(user_cycles_go_with_user_time_and_user_instructions)
{
    struct synthetic *recording = start();
    add_instructions(recording, 0, 5e9, 1000);
    add_cycles(recording, SPROF_EVENT_NO_KERNEL, 2e9, 1000);
    json_t *summary = json_object_get(finish(recording), "summary");
    ck_assert_double_eq(number_at(summary, "ghz"), 2.5);
    ck_assert(json_is_null(json_object_get(summary, "ipc")));
}

START_TEST(events_stand_side_by_side_with_their_meaning)
{
    struct synthetic *recording = start();
    add_cycles(recording, 0, 1e9, 1000);
    struct sprof_event misses = {.name = "cache-misses", .meaning = "L1 data cache refills"};
    recording->next.event = recording->run.event_count;
    ck_assert(sprof_run_add_event(&recording->run, &misses));
    synthetic_add(recording, "main|hot", 1);
    synthetic_add(recording, "main", 9);
    synthetic_finish(recording);
    const char *screen = report_text(INPUT(), OPTIONS(.width = 100));
    assert_contains(screen, "cache-misses (L1 data cache refills)");
    char *row = keep(strdup(strstr(screen, "75.0%")));
    row[strcspn(row, "\n")] = '\0';
    assert_contains(row, "10.0%");
    assert_contains(row, "hot");
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, multiplexed_counts_are_scaled);
    tcase_add_test(tests, throttled_counts_are_scaled);
    tcase_add_test(tests, core_types_add_up_and_are_not_scaled);
    tcase_add_test(tests, user_cycles_go_with_user_time_and_user_instructions);
    tcase_add_test(tests, events_stand_side_by_side_with_their_meaning);
}
