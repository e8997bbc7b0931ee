/* Tallies from made-up readings of a second of CPU time on a Skylake, and the notice on rings. */
#include "capture/tally.h"
#include "event/models.h"

#define SECOND 1000000000

static struct sprof_event_set set;
static struct sprof_target target = {.kind = SPROF_TARGET_COMMAND, .thread_count = 1};
static const struct sprof_weights weights[SPROF_MAX_EVENTS];

static struct sprof_cpu_use charged;

static void set_up(const char *events)
{
    plan_on((struct machine){SKYLAKE, .paranoid = 1}, events);
    set.plan = trial.plan;
    struct sprof_means means = {.descriptors = 1 << 20, .rate_limit_hz = 100000};
    struct sprof_error error;
    ck_assert(sprof_setup_make(&set.setup, &set.plan, &target, &options, means, &error));
    set.counters = (struct sprof_counters){.plan = &set.plan, .setup = &set.setup};
    ck_assert(sprof_vec_resize(&set.counters.totals, set.setup.recipes.count));
}

static void set_reading(uint32_t event, bool is_burst, struct sprof_event_totals totals)
{
    size_t i = 0;
    while (set.setup.recipes.items[i].event != event ||
           set.setup.recipes.items[i].is_burst != is_burst)
        i++;
    set.counters.totals.items[i] = totals;
}

static const struct sprof_tally *tally(bool used_bursts)
{
    set_reading(SPROF_TRACKER, false, (struct sprof_event_totals){0, SECOND, SECOND, 0});
    sprof_update_tallies(&trial.run, &(struct sprof_tally_input){.target = &target,
                                                                 .set = &set,
                                                                 .weights = weights,
                                                                 .charged = charged,
                                                                 .used_bursts = used_bursts});
    ck_assert_uint_eq(trial.run.tallies[SPROF_RUN_CPU_NS].value, SECOND);
    return trial.run.events[0].tallies;
}

/* An older kernel leaves out the time for which threads waited for a counter before they exited. */
START_TEST(multiplexing_shows_although_the_enabled_time_is_too_low)
{
    set_up("cycles/period=100003/");
    set_reading(0, false, (struct sprof_event_totals){1000, SECOND / 2, SECOND / 2, 7});
    const struct sprof_tally *cycles = tally(false);
    ck_assert_uint_eq(cycles[SPROF_EVENT_ENABLED_NS].value, SECOND);
    ck_assert_uint_eq(cycles[SPROF_EVENT_RUNNING_NS].value, SECOND / 2);
    ck_assert_uint_eq(cycles[SPROF_EVENT_LOST].value, 7);
}

START_TEST(bursts_stand_for_the_time_between_them_and_are_no_multiplexing)
{
    set_up("cycles");
    set_reading(0, false, (struct sprof_event_totals){1000, SECOND / 5, SECOND / 5, 0});
    set_reading(0, true, (struct sprof_event_totals){300, SECOND / 10, SECOND / 10, 0});
    const struct sprof_tally *cycles = tally(true);
    ck_assert_uint_eq(cycles[SPROF_EVENT_COUNTED].value, 1000 + 8 * 300);
    ck_assert_uint_eq(cycles[SPROF_EVENT_ENABLED_NS].value, SECOND);
    ck_assert_uint_eq(cycles[SPROF_EVENT_RUNNING_NS].value, SECOND);
}

/* As when children are reaped by nobody. */
START_TEST(accounts_that_saw_little_give_no_split_into_modes)
{
    set_up("cycles");
    charged = (struct sprof_cpu_use){.kernel_ns = _i ? SECOND : SECOND / 50};
    tally(false);
    ck_assert_int_eq(trial.run.tallies[SPROF_RUN_KERNEL_NS].known, _i);
}

/* On 64 CPUs, where sprof asks for only 4 MiB. */
START_TEST(rings_are_judged_by_the_time_that_they_hold)
{
    set_up(NULL);
    struct sprof_cpu_rings rings = {.size = _i ? 2 << 20 : 512 << 10, .wanted_size = 4 << 20};
    ck_assert(sprof_cpu_rings_judge(&rings, &set.plan, &set.setup, &trial.run));
    ck_assert_int_eq(strstr(notes(), "which hold 13 ms") != NULL, _i == 0);
    ck_assert_int_eq(strstr(notes(), "locked memory") != NULL, _i == 0);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, multiplexing_shows_although_the_enabled_time_is_too_low);
    tcase_add_test(tests, bursts_stand_for_the_time_between_them_and_are_no_multiplexing);
    tcase_add_loop_test(tests, accounts_that_saw_little_give_no_split_into_modes, 0, 2);
    tcase_add_loop_test(tests, rings_are_judged_by_the_time_that_they_hold, 0, 2);
}
