/* Periods and rates, on models of other machines, and the rehearsal that they rest on. */
#include <errno.h>
#include <sched.h>

#include "event/attr.h"
#include "event/models.h"
#include "event/rate.h"
#include "support/clock.h"

#define HZ(mhz) (UINT64_C(1000000) * (mhz))

static const struct machine bare_metal = {SKYLAKE, .paranoid = 1};

static const struct {
    const char *event;
    struct sprof_record_options options;
    bool is_paced;
    uint64_t period; /* 0 in the kernel's frequency mode */
    uint64_t rate_hz;
    const char *stated;
} rates[] = {
    {"cpu-clock", {0}, true, 1001001, 999, "@999"},
    {"task-clock", {.frequency = 100}, true, 10000000, 100, "@100"},
    {"cycles", {0}, true, HZ(BIG_MHZ) / 999, 999, "@999"},
    {"cycles:kpp", {.frequency = 2000}, true, HZ(BIG_MHZ) / 2000, 2000, "@2000"},
    {"cycles/freq=50/", {.period = 7}, true, HZ(BIG_MHZ) / 50, 50, "@50"},
    {"cpu-clock", {.period = 2000000}, false, 2000000, 500, "/2000000"},
    {"cpu-clock", {.period = 5000000000}, false, 5000000000, 1, "/5000000000"},
    {"cycles/period=1800000/", {.frequency = 9}, false, 1800000, 2000, "/1800000"},
    {"cycles", {.period = 1000}, false, 1000, MODEL_MAX_RATE, "/1000"},
    {"cache-misses", {0}, false, 0, 999, "@999"},
    {"faults", {.frequency = 10}, false, 0, 10, "@10"},
    {"faults", {.period = 10}, false, 10, 4000, "/10"},
};

START_TEST(only_a_frequency_of_time_or_cycles_is_paced)
{
    options = rates[_i].options;
    const struct perf_event_attr *attr = plan_on(bare_metal, rates[_i].event);
    ck_assert_int_eq(trial.plan.events.items[0].is_paced, rates[_i].is_paced);
    ck_assert_uint_eq(trial.plan.events.items[0].rate_hz, rates[_i].rate_hz);
    ck_assert_int_eq(attr->freq, rates[_i].period == 0);
    ck_assert_uint_eq(attr->sample_period, attr->freq ? rates[_i].rate_hz : rates[_i].period);
    ck_assert_str_eq(events_in_brief() + strlen(rates[_i].event), rates[_i].stated);
}

static const struct {
    struct machine machine;
    const char *event;
    uint64_t mhz[2]; /* for each type of core */
    bool is_assumed;
} clocks[] = {
    {{ZEN_4, .paranoid = 1}, "cycles:pp", {BIG_MHZ}, false},
    {{NEOVERSE, .paranoid = 2}, "cycles", {BIG_MHZ}, false},
    {{BIG_LITTLE, .paranoid = 2}, "cycles", {BIG_MHZ, LITTLE_MHZ}, false},
    {{ALDER_LAKE, .paranoid = 2}, "cycles", {LITTLE_MHZ, BIG_MHZ}, false},
    {{ALDER_LAKE, .was_idle = true}, "cycles", {LITTLE_MHZ, BIG_MHZ}, false},
    {{ALDER_LAKE, .bars_little_cores = true}, "cycles", {LITTLE_MHZ, BIG_MHZ}, false},
    {{BIG_LITTLE, .bars_little_cores = true}, "cycles", {BIG_MHZ, 3000}, true},
    {{SKYLAKE, .counters_are_taken = true}, "cycles", {3000}, true},
};

START_TEST(the_period_of_cycles_follows_the_clock_of_each_core_type)
{
    plan_on(clocks[_i].machine, clocks[_i].event);
    ck_assert_uint_eq(trial.run.event_count, clocks[_i].mhz[1] ? 2 : 1);
    for (uint32_t i = 0; i < trial.run.event_count; i++)
        ck_assert_uint_eq(attr_of(i)->sample_period, HZ(clocks[_i].mhz[i]) / 999);
    ck_assert_int_eq(strstr(notes(), "assumes a clock of 3 GHz") != NULL, clocks[_i].is_assumed);
}

START_TEST(an_event_opens_after_the_kernel_has_lowered_its_limit)
{
    options.frequency = SPROF_MAX_FREQUENCY;
    struct perf_event_attr attr = *plan_on(bare_metal, "branches");
    const struct sprof_system *system = model_of((struct machine){SKYLAKE, .max_rate = 1250});
    ck_assert_uint_eq(sprof_max_sample_rate(system), 1250);
    ck_assert_int_eq(sprof_system_try(system, attr, 0), EINVAL);
    ck_assert_int_ge(sprof_open_within_rate_limit(system, &attr, 1, 0, SPROF_NO_LEADER), 0);
    ck_assert_uint_eq(attr.sample_freq, 1250);

    attr.sample_freq = 1000;
    attr.clockid = CLOCK_REALTIME;
    ck_assert_int_eq(sprof_open_within_rate_limit(system, &attr, 1, 0, SPROF_NO_LEADER), -EINVAL);
    ck_assert_uint_eq(attr.sample_freq, 1000);
}

/* An event that is tied to a CPU runs only if the rehearsal really is there. */
START_TEST(a_rehearsal_runs_on_the_cpu_given_and_leaves_the_affinity)
{
    cpu_set_t before;
    cpu_set_t after;
    ck_assert_int_eq(sched_getaffinity(0, sizeof(before), &before), 0);
    struct perf_event_attr attr = sprof_attr_placeholder();
    attr.config = PERF_COUNT_SW_TASK_CLOCK;
    for (int cpu = SPROF_ANY_CPU; cpu < 8; cpu++) {
        struct sprof_rehearsal_result reading = {0};
        bool is_allowed = cpu == SPROF_ANY_CPU || CPU_ISSET((size_t)cpu, &before);
        /* Longer than a time slice, so that one preemption cannot take it all. */
        ck_assert_int_eq(
            sprof_this_system.rehearse(NULL, &attr, cpu, 30 * SPROF_NS_PER_MS, &reading),
            is_allowed ? 0 : EINVAL);
        ck_assert_int_eq(reading.running_ns > SPROF_NS_PER_MS / 2, is_allowed);
        ck_assert_int_eq(reading.count > SPROF_NS_PER_MS / 2, is_allowed);
    }
    ck_assert_int_eq(sched_getaffinity(0, sizeof(after), &after), 0);
    ck_assert(CPU_EQUAL(&before, &after));
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, only_a_frequency_of_time_or_cycles_is_paced, 0,
                        SPROF_COUNT_OF(rates));
    tcase_add_loop_test(tests, the_period_of_cycles_follows_the_clock_of_each_core_type, 0,
                        SPROF_COUNT_OF(clocks));
    tcase_add_test(tests, an_event_opens_after_the_kernel_has_lowered_its_limit);
    tcase_add_test(tests, a_rehearsal_runs_on_the_cpu_given_and_leaves_the_affinity);
}
