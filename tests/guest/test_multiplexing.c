/* Fourteen events share the seven counters. Each is the raw code for cycles, spelt differently. */
#include <stdio.h>

#include "guest/guest.h"

enum {
    EVENT_COUNT = 14
};

/* Start-up takes over 2 ms in the kernel, which counts for nothing in the events that hold a
 * counter then. That skews the scaling by its share of the run, so the run is long. */
#define INSTRUCTIONS "500000000"
#define CYCLES 1e9

static const struct recorded *record_too_many_events(void)
{
    char events[512] = "";
    for (int i = 0; i < EVENT_COUNT; i++) {
        size_t length = strlen(events);
        snprintf(events + length, sizeof(events) - length, "%sr%0*x:u", i ? "," : "", i + 2, 0x11);
    }
    const char *split = WORKLOAD("split");
    return record_ok(SPROF("record", "-e", events, "-c", "500009", "--depth", "0", split,
                           "functions", INSTRUCTIONS));
}

START_TEST(counts_are_scaled_to_the_whole_run)
{
    const struct recorded *recorded = record_too_many_events();
    json_t *report = run_json(SPROF("report", "--format", "json"));
    for (uint32_t i = 0; i < EVENT_COUNT; i++) {
        double running = event_tally(recorded, i, SPROF_EVENT_RUNNING_NS) /
                         event_tally(recorded, i, SPROF_EVENT_ENABLED_NS);
        ck_assert_double_eq_tol(running, 0.5, 0.1);
        double scaled = event_tally(recorded, i, SPROF_EVENT_COUNTED) / running;
        ck_assert_double_eq_tol(scaled / CYCLES, 1, 0.01);
        json_t *event = json_array_get(json_object_get(report, "events"), i);
        ck_assert_double_eq_tol(number_at(event, "count") / CYCLES, 1, 0.02);
    }
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, counts_are_scaled_to_the_whole_run);
}
