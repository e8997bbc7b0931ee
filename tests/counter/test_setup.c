/* Where events go, and in which forms, on models of machines with six CPUs. */
#include <math.h>

#include "bpf/program.h"
#include "counter/setup.h"
#include "event/models.h"

static struct sprof_setup setup;
static struct sprof_target target;
static struct sprof_means means;

static void start_as_user(void)
{
    target = (struct sprof_target){.kind = SPROF_TARGET_PROCESSES, .thread_count = 10};
    means = (struct sprof_means){.descriptors = 1 << 20,
                                 .rate_limit_hz = 100000,
                                 .ring_size = 4 << 20,
                                 .random = {{1, 2, 3}}};
}

static void become_root(void)
{
    means.may_use_cpus = means.has_bpf = true;
    means.ring_size = 16 << 20;
}

static void set_up(enum cpu_model cpu, const char *events)
{
    plan_on((struct machine){cpu, .paranoid = 1}, events);
    struct sprof_error error;
    ck_assert_msg(sprof_setup_make(&setup, &trial.plan, &target, &options, means, &error), "%s",
                  error.message);
}

static const struct sprof_recipe *form_in_gear(uint32_t event, unsigned gear)
{
    const struct sprof_recipe *found = NULL;
    for (size_t i = 0; i < setup.recipes.count; i++) {
        const struct sprof_recipe *recipe = &setup.recipes.items[i];
        if (recipe->event != event || (recipe->gears != 0 && !(recipe->gears >> gear & 1)))
            continue;
        ck_assert_ptr_null(found);
        found = recipe;
    }
    ck_assert_ptr_nonnull(found);
    return found;
}

START_TEST(each_gear_has_one_form_of_each_event_at_one_mean_rate)
{
    set_up(_i, NULL);
    ck_assert(!setup.timers_on_cpus && setup.burst_factor >= 4);
    for (uint32_t event = 0; event < trial.plan.events.count; event++) {
        double weight = (double)form_in_gear(event, 0)->weight;
        for (unsigned gear = 0; gear < SPROF_GEAR_COUNT; gear++) {
            const struct sprof_recipe *form = form_in_gear(event, gear);
            ck_assert_int_eq(form->is_burst, gear & SPROF_GEAR_BURSTS);
            ck_assert_uint_eq(form->attr.sample_period * (form->is_burst ? setup.burst_factor : 1),
                              form->weight);
            ck_assert_double_le(fabs((double)form->weight - weight), setup.burst_factor);
            ck_assert(!form->attr.freq && (form == form_in_gear(event, 0) || form->attr.disabled));
        }
    }
    ck_assert_uint_eq(form_in_gear(0, SPROF_GEAR_LARGE_COPY)->attr.sample_stack_user,
                      SPROF_MAX_STACK_COPY);
}

START_TEST(a_timer_is_off_its_nominal_period_but_within_the_kernels_limit)
{
    set_up(NO_PMU, NULL);
    const struct sprof_event_request *clock = &trial.plan.events.items[0];
    int faster = 0;
    for (int draw = 0; draw < 1000; draw++) {
        double off = (double)sprof_dither(clock, 100000, 0.1, &means.random) / 1001001 - 1;
        ck_assert(fabs(off) >= 0.0149 && fabs(off) <= 0.1001);
        faster += off < 0;
        ck_assert_uint_gt(sprof_dither(clock, 999, 0.1, &means.random), 1001001);
    }
    ck_assert(faster > 430 && faster < 570);
}

START_TEST(a_period_that_the_user_gives_stays_on_threads_as_it_is)
{
    if (_i)
        become_root();
    options.period = 100003;
    set_up(SKYLAKE, "cycles");
    const struct sprof_recipe *cycles = form_in_gear(0, 0);
    ck_assert(cycles->place == SPROF_ON_ALL_THREADS && cycles->gears == 0);
    ck_assert(cycles->attr.sample_period == 100003 && cycles->weight == 100003);
    ck_assert_uint_eq(cycles->bpf_jobs, _i ? SPROF_BPF_COPIES : 0);
}

START_TEST(with_privilege_a_server_gets_nothing_on_its_threads_and_keeps_its_history)
{
    become_root();
    set_up(_i ? ALDER_LAKE : NEOVERSE_BRBE, NULL);
    for (size_t i = 0; i < setup.recipes.count; i++) {
        const struct sprof_recipe *recipe = &setup.recipes.items[i];
        ck_assert(sprof_recipe_is_on_cpus(recipe));
        ck_assert(!recipe->request || (recipe->bpf_jobs & SPROF_BPF_FILTERS));
        ck_assert(!(recipe->attr.sample_type & PERF_SAMPLE_STACK_USER));
    }
    const struct perf_event_attr *cycles = &form_in_gear(0, 0)->attr;
    ck_assert(cycles->branch_sample_type && !cycles->exclude_callchain_kernel);
    ck_assert_uint_eq(setup.largest_copy_size, 1 << 20);
}

START_TEST(a_small_part_of_a_large_machine_gets_timers_on_threads_with_the_same_copy)
{
    become_root();
    means.is_sparse = true;
    set_up(NO_PMU, NULL);
    ck_assert(!setup.timers_on_cpus && setup.burst_factor != 0);
    ck_assert_uint_eq(form_in_gear(0, SPROF_GEAR_BURSTS)->bpf_jobs, SPROF_BPF_COPIES);
    ck_assert_uint_eq(setup.largest_copy_size, 1 << 20);
}

/* What an ordinary user gets from 17 CPUs on. With 24 KiB it would hold 13 ms. */
START_TEST(small_rings_start_with_a_small_copy)
{
    means.ring_size = 512 << 10;
    set_up(SKYLAKE, NULL);
    ck_assert_uint_eq(form_in_gear(0, 0)->attr.sample_stack_user, 8 << 10);
    ck_assert_uint_eq(form_in_gear(0, SPROF_GEAR_LARGE_COPY)->attr.sample_stack_user, 24 << 10);
}

START_TEST(forms_are_given_up_in_turn_as_descriptors_run_short)
{
    static const struct {
        unsigned for_a_thread;
        unsigned gear_choices;
    } steps[] = {
        {31, SPROF_GEAR_BURSTS | SPROF_GEAR_LARGE_COPY}, {19, SPROF_GEAR_BURSTS}, {13, 0}, {6, 0}};
    means.descriptors = 10 * steps[_i].for_a_thread + 6 + 128;
    set_up(NO_PMU, NULL);
    ck_assert_uint_eq(setup.gear_choices, steps[_i].gear_choices);
    ck_assert_int_eq(setup.lacks_bursts, steps[_i].gear_choices == 0);
    ck_assert_int_eq(form_in_gear(0, 0)->attr.mmap2, steps[_i].for_a_thread == 6);
}

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, start_as_user, NULL);
    tcase_add_loop_test(tests, each_gear_has_one_form_of_each_event_at_one_mean_rate, 0,
                        CPU_MODEL_COUNT);
    tcase_add_test(tests, a_timer_is_off_its_nominal_period_but_within_the_kernels_limit);
    tcase_add_loop_test(tests, a_period_that_the_user_gives_stays_on_threads_as_it_is, 0, 2);
    tcase_add_loop_test(
        tests, with_privilege_a_server_gets_nothing_on_its_threads_and_keeps_its_history, 0, 2);
    tcase_add_test(tests,
                   a_small_part_of_a_large_machine_gets_timers_on_threads_with_the_same_copy);
    tcase_add_test(tests, small_rings_start_with_a_small_copy);
    tcase_add_loop_test(tests, forms_are_given_up_in_turn_as_descriptors_run_short, 0, 4);
}
