/* Hardware counters, against a workload whose counts are known. */
#include "guest/guest.h"

/* Overflows merge while the kernel masks interrupts, so short periods are for user mode. In kernel
 * mode the last overflow may still come too late in the exit to be delivered. */
static const struct {
    const char *event;
    const char *period;
    long most_unsampled;
} rates[] = {{"cycles:u", "20011", 0}, {"cycles:u", "100003", 0}, {"cycles", "5000011", 1}};

START_TEST(a_period_divides_the_count)
{
    long period = atol(rates[_i].period);
    const struct recorded *recorded =
        record_ok(SPROF("record", "-e", rates[_i].event, "-c", rates[_i].period, "--depth", "0",
                        SPLIT("functions")));
    double count = event_tally(recorded, 0, SPROF_EVENT_COUNTED);
    ck_assert_double_gt(count, SPLIT_CYCLES);
    long unsampled = (long)count / period - (long)recorded->samples.count;
    ck_assert_int_ge(unsampled, 0);
    ck_assert_int_le(unsampled, rates[_i].most_unsampled);
    for (size_t i = 0; i < recorded->samples.count; i++)
        ck_assert_uint_eq(recorded->samples.items[i].weight, period);
}

START_TEST(each_event_has_its_own_count)
{
    const struct recorded *recorded = record_ok(
        SPROF("record", "-e", "instructions:u,cycles:u", "-c", "7000003", SPLIT("functions")));
    double instructions = event_tally(recorded, 0, SPROF_EVENT_COUNTED);
    double cycles = event_tally(recorded, 1, SPROF_EVENT_COUNTED);
    ck_assert_double_eq_tol(instructions, SPLIT_INSTRUCTIONS, START_UP_CYCLES / 2);
    ck_assert_double_eq_tol(cycles, SPLIT_CYCLES, START_UP_CYCLES);
    ck_assert_uint_eq(event_samples(recorded, 0), 14);
    ck_assert_uint_eq(event_samples(recorded, 1), 28);
}

START_TEST(the_default_is_cycles_whose_weights_add_up)
{
    const struct recorded *recorded = record_ok(SPROF("record", SPLIT("functions")));
    ck_assert_str_eq(recorded->run.events[0].name, "cycles");
    ck_assert_uint_eq(recorded->run.events[0].frequency, 999);
    double weights = 0;
    for (size_t i = 0; i < recorded->samples.count; i++) {
        if (recorded->samples.items[i].event == 0)
            weights += (double)recorded->samples.items[i].weight;
    }
    /* The guest has no cpufreq, so this shows that sprof measured its clock of 1 GHz. */
    ck_assert_double_eq_tol(weights / (double)event_samples(recorded, 0), 1e9 / 999, 0.03e6);
    /* A period is 0.5% of this run, and the last is unfinished. */
    ck_assert_double_eq_tol(weights / event_tally(recorded, 0, SPROF_EVENT_COUNTED), 1, 0.03);
}

static const char *const absent_events[] = {"cache-misses", "branch-misses"};

START_TEST(an_absent_event_is_refused_by_name)
{
    const char *name = absent_events[_i];
    assert_refusal(run_program(SPROF("record", "-e", name, SPLIT("functions"))), name);
    assert_refusal(run_program(SPROF("record", "-e", "cycles", "-e", name, SPLIT("functions"))),
                   name);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_period_divides_the_count, 0, SPROF_COUNT_OF(rates));
    tcase_add_test(tests, each_event_has_its_own_count);
    tcase_add_test(tests, the_default_is_cycles_whose_weights_add_up);
    tcase_add_loop_test(tests, an_absent_event_is_refused_by_name, 0,
                        SPROF_COUNT_OF(absent_events));
}
