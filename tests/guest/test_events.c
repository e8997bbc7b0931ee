/* The default events, event syntax, scaling and the self-test, on the emulated PMU. */
#include <stdio.h>

#include "guest/guest.h"

START_TEST(the_self_test_passes_for_what_the_cpu_has)
{
    const char *verdicts = run_ok(SPROF("doctor", "--self-test")).out;
    assert_contains(verdicts, "cpu-clock      pass");
    assert_contains(verdicts, "cycles         pass");
    assert_contains(verdicts, "cache-misses   unavailable");
    assert_contains(run_ok(SPROF("doctor")).out, "cycles, no cache-misses, no branch-misses");
}

/* An instruction takes two cycles, and a cycle a nanosecond. */
START_TEST(the_default_set_gives_ipc_and_the_clock)
{
    const char *notices = run_ok(SPROF("record", SPLIT("functions"))).err;
    assert_contains(notices, "leaving out cache-misses");
    assert_contains(notices, "leaving out branch-misses");
    assert_contains(notices, "no branch history");
    json_t *report = run_json(SPROF("report", "--format", "json"));
    ck_assert_uint_eq(json_array_size(json_object_get(report, "events")), 1);
    ck_assert_double_eq_tol(number_at(report, "summary/ipc"), 0.5, 0.005);
    /* Counters pause while a sample is taken, which is 2% of this slow CPU's time. */
    ck_assert_double_eq_tol(number_at(report, "summary/ghz"), 0.98, 0.01);
    run_ok(SPROF("record", "-c", "20000003", SPLIT("functions")));
    report = run_json(SPROF("report", "--format", "json"));
    ck_assert_double_eq_tol(number_at(report, "summary/ghz"), 1, 0.002);
}

static const char *const spellings[] = {"r11:u", "cpu_cycles:u", "armv8_pmuv3/event=0x11/u",
                                        "arm_n1::CPU_CYCLES:u", "cycles:upp"};

START_TEST(every_spelling_counts_the_same)
{
    /* At a frequency, cycles pause now and then, which a raw count leaves out. */
    const char *rate = strncmp(spellings[_i], "cycles", 6) == 0 ? "-c1000003" : "-F999";
    const struct recorded *recorded =
        record_ok(SPROF("record", rate, "-e", spellings[_i], SPLIT("functions")));
    ck_assert_double_eq_tol(event_tally(recorded, 0, SPROF_EVENT_COUNTED), SPLIT_CYCLES,
                            START_UP_CYCLES);
}

START_TEST(a_report_scales_multiplexed_counts)
{
    char list[512] = "cycles:u";
    for (int i = 1; i < 14; i++)
        sprintf(list + strlen(list), ",cycles/name=copy%d/u", i);
    run_ok(SPROF("record", "-e", list, "-c", "500009", "--depth", "0", SPLIT("functions")));
    json_t *events = json_object_get(run_json(SPROF("report", "--format", "json")), "events");
    ck_assert_uint_eq(json_array_size(events), 14);
    /* Each event has some 25 turns, and the exec and exit fall on few of them. */
    for (size_t i = 0; i < json_array_size(events); i++) {
        ck_assert_double_lt(number_at(json_array_get(events, i), "on_counter"), 0.7);
        ck_assert_double_eq_tol(number_at(json_array_get(events, i), "count") / SPLIT_CYCLES, 1,
                                0.05);
    }
}

START_TEST(insisting_on_branches_is_refused)
{
    assert_refusal(run_program(SPROF("record", "-b", "true")), "cannot record branch history");
    assert_refusal(run_program(SPROF("record", "--unwind", "lbr", "true")), "only Intel");
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, the_self_test_passes_for_what_the_cpu_has);
    tcase_add_test(tests, the_default_set_gives_ipc_and_the_clock);
    tcase_add_loop_test(tests, every_spelling_counts_the_same, 0, SPROF_COUNT_OF(spellings));
    tcase_add_test(tests, a_report_scales_multiplexed_counts);
    tcase_add_test(tests, insisting_on_branches_is_refused);
}
