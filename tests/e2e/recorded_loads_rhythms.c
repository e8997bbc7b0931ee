/* Every instant is equally likely to be sampled, whatever the rhythm of the load. */
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "e2e/recorded_loads.h"
#include "e2e/recorded_parts.h"
#include "harness/sanitizer.h"
#include "harness/suite.h"
#include "support/vec.h"

static const struct rhythm {
    const char *name;
    int ms;
    enum clumping clumping;
} rhythms[] = {
    {"thread-requests", 6000, BRIEF_PARTS},
    /* A round is about as long as a period in a burst, whose samples may all meet one part. */
    {"ping-pong", 1200, LONG_PARTS},
    {"between-shells", 1200, LONG_PARTS},
    {"step-999", 1500, PARTS_IN_STEP},
    {"cpu-step-999", 1500, PARTS_IN_STEP},
    /* The rest are variants, which only the host runs, and only launched. */
    {"process-requests", 6000, BRIEF_PARTS},
    {"between-threads", 1200, LONG_PARTS},
    {"between-forks", 1200, LONG_PARTS},
    {"step-1000", 1500, PARTS_IN_STEP},
    {"step-1998", 1500, PARTS_IN_STEP},
    {"step-2000", 1500, PARTS_IN_STEP},
};

enum {
    MAIN_RHYTHMS = 5
};

/* These reach the code for bursts and for new threads. The others try its statistics, which depend
 * on the recorder's speed. */
static const struct rhythm sanitized_rhythms[] = {{"ping-pong", 1200, LONG_PARTS},
                                                  {"between-threads", 1200, LONG_PARTS}};

static const struct rhythm *choose_rhythm(int index)
{
    return &(is_sanitized() ? sanitized_rhythms : rhythms)[choose_user(index)];
}

START_TEST(a_launched_load_gets_its_true_shares)
{
    const struct rhythm *rhythm = choose_rhythm(_i);
    struct outcome outcome =
        run_as_user_ok(SPROF("record", RHYTHMS, rhythm->name, load_ms(rhythm->ms)));
    assert_parts(rhythm->name, parts_printed(outcome.out), rhythm->clumping);
}
END_TEST

START_TEST(an_attached_load_gets_its_true_shares)
{
    const struct rhythm *rhythm = choose_rhythm(_i);
    struct child target =
        start_target_as_user(ARGV(RHYTHMS, rhythm->name, load_ms(rhythm->ms), "wait"));
    struct child sprof = start_recording_as_user(SPROF("record", "-p", id_text(target.pid)));
    json_t *parts = run_parts(&target);
    finish_recording(&sprof);
    assert_parts(rhythm->name, parts, rhythm->clumping);
}
END_TEST

static void start_session(void)
{
    setsid();
}

/* New threads then wait for a CPU, and tend to get one when the recorder gives it up. */
START_TEST(requests_get_their_true_shares_on_a_crowded_machine)
{
    choose_user(_i);
    struct child crowd[4];
    for (size_t i = 0; i < SPROF_COUNT_OF(crowd); i++)
        crowd[i] = start_program(ARGV(RHYTHMS, "process-requests", "20000"), start_session);
    struct outcome outcome = run_as_user_ok(SPROF("record", RHYTHMS, "thread-requests", "4000"));
    for (size_t i = 0; i < SPROF_COUNT_OF(crowd); i++)
        kill(crowd[i].pid, SIGKILL);
    assert_parts("crowded requests", parts_printed(outcome.out), BRIEF_PARTS);
}
END_TEST

static const char *const brief_rhythms[] = {"steady", "ping-pong"};

START_TEST(a_program_of_100_ms_gets_a_useful_profile)
{
    const char *rhythm = brief_rhythms[choose_user(_i)];
    struct outcome outcome = run_as_user_ok(SPROF("record", RHYTHMS, rhythm, "100"));
    const json_t *report = report_by_function();
    ck_assert_double_ge(total_in(report, "first_part", "samples"), 5);
    ck_assert_double_ge(total_in(report, "second_part", "samples"), 35);
    assert_parts(rhythm, parts_printed(outcome.out), BRIEF_PARTS);
}
END_TEST

static const struct recorded *record_each_ms(const char *rhythm)
{
    const char *event = in_exact_guest() ? "cycles" : "cpu-clock";
    struct outcome outcome = run_as_user_ok(
        SPROF("record", "-e", event, "-c", "1000000", RHYTHMS, rhythm, load_ms(500)));
    const struct recorded *recorded = read_recorded("sprof.data");
    for (size_t i = 0; i < recorded->samples.count; i++)
        ck_assert_uint_eq(recorded->samples.items[i].weight, 1000000);
    ck_assert_uint_eq(recorded->run.events[0].tallies[SPROF_EVENT_BURST_SAMPLES].value, 0);
    assert_parts(rhythm, parts_printed(outcome.out), BRIEF_PARTS);
    return recorded;
}

START_TEST(a_given_period_is_not_varied)
{
    /* An interrupt that comes late shortens the next interval, but a varied period lasts. */
    enum {
        AVERAGED = 8
    };
    choose_user(_i);
    const struct recorded *recorded = record_each_ms("steady");
    const struct sprof_sample *samples = recorded->samples.items;
    double *sums_ns = keep(calloc(recorded->samples.count + 1, sizeof(*sums_ns)));
    size_t unbroken = 0;
    for (size_t i = 1; i < recorded->samples.count; i++) {
        double interval_ns = (double)(samples[i].time_ns - samples[i - 1].time_ns);
        /* The others span a time in which the target did not run. */
        if (fabs(interval_ns - 1e6) > 1e5)
            continue;
        sums_ns[unbroken + 1] = sums_ns[unbroken] + interval_ns;
        unbroken++;
    }
    ck_assert_uint_ge(unbroken, 50);
    /* A counter stands still while a sample is taken, which lengthens each interval alike. */
    double most_alike = 0;
    for (int added_us = 0; added_us < 100; added_us++) {
        double alike = 0;
        for (size_t i = AVERAGED; i <= unbroken; i++)
            alike +=
                fabs((sums_ns[i] - sums_ns[i - AVERAGED]) / AVERAGED - 1e6 - 1e3 * added_us) <= 1e4;
        most_alike = fmax(most_alike, alike);
    }
    ck_assert_double_ge(most_alike, 0.7 * (double)(unbroken - AVERAGED + 1));
}
END_TEST

START_TEST(a_given_period_brings_no_bursts)
{
    choose_user(_i);
    record_each_ms("ping-pong");
}
END_TEST

START_TEST(a_given_period_counts_page_faults_exactly)
{
    choose_user(_i);
    run_as_user_ok(
        SPROF("record", "-e", "page-faults", "-c", "50", (WORKLOAD("fresh_pages")), "5000"));
    const json_t *report = report_by_function();
    ck_assert_double_eq(total_in(report, "touch_pages", "samples"), 100);
    ck_assert_double_eq(total_in(report, "touch_pages", "count"), 5000);
}
END_TEST

void add_rhythm_tests(TCase *tests)
{
    int launched = in_exact_guest() ? MAIN_RHYTHMS : SPROF_COUNT_OF(rhythms);
    int attached = in_exact_guest() ? 1 : MAIN_RHYTHMS;
    if (is_sanitized()) {
        skip_part("only the plain build tries every rhythm");
        launched = SPROF_COUNT_OF(sanitized_rhythms);
        attached = 1;
    }
    add_for_each_user(tests, a_launched_load_gets_its_true_shares, launched);
    add_for_each_user(tests, an_attached_load_gets_its_true_shares, attached);
    if (!in_exact_guest() && !is_sanitized())
        add_for_each_user(tests, requests_get_their_true_shares_on_a_crowded_machine, 1);
    add_for_each_user(tests, a_program_of_100_ms_gets_a_useful_profile,
                      SPROF_COUNT_OF(brief_rhythms));
    add_for_each_user(tests, a_given_period_is_not_varied, 1);
    add_for_each_user(tests, a_given_period_brings_no_bursts, 1);
    add_for_each_user(tests, a_given_period_counts_page_faults_exactly, 1);
}
