/* Plans for counting and their counts, on models of machines. */
#include "event/count_plan.h"
#include "event/models.h"
#include "stat/counts.h"

static struct sprof_target target;
static struct sprof_setup setup;

static bool try_plan(struct machine machine, const char *events)
{
    static const char *list;
    list = events;
    struct sprof_counting_options counting = {
        .record = {.event_lists = &list, .event_list_count = events != NULL}};
    return sprof_plan_counting(&trial.plan, model_of(machine), &counting, &trial.run,
                               &trial.refusal) &&
           sprof_setup_for_counting(&setup, &trial.plan, &target);
}

static void plan(struct machine machine, const char *events)
{
    ck_assert_msg(try_plan(machine, events), "%s", trial.refusal.message);
}

/* Such as "cycles instructions<0": the events that open, with the index of each one's leader. */
static const char *groups(void)
{
    static char text[1024];
    FILE *out = fmemopen(text, sizeof(text), "w");
    for (size_t i = 0; setup.recipes.items[i].request; i++) {
        const struct sprof_recipe *recipe = &setup.recipes.items[i];
        fprintf(out, "%s%s", i > 0 ? " " : "", recipe->request->name);
        if (recipe->leader != 0)
            fprintf(out, "<%u", recipe->leader - 1);
    }
    fclose(out);
    return text;
}

static const struct {
    struct machine machine;
    const char *events;
    const char *groups;
} plans[] = {
    {{.cpu = SKYLAKE, .paranoid = 1},
     NULL,
     "task-clock context-switches cpu-migrations page-faults cycles instructions<4 branches "
     "branch-misses<6 cache-references cache-misses<8"},
    {{.cpu = NO_PMU, .paranoid = 2}, NULL, "task-clock page-faults"},
    {{.cpu = ZEN_4}, "instructions,branches,cycles", "instructions branches cycles<0"},
    {{.cpu = SKYLAKE}, "cycles:u,instructions", "cycles:u instructions"},
    {{.cpu = SKYLAKE}, "{cycles,branches},instructions", "cycles branches<0 instructions"},
    {{.cpu = SKYLAKE}, "{cycles,branches},{r1,r2}", "cycles branches<0 r1 r2<2"},
    {{.cpu = SKYLAKE}, "{stalled-cycles-backend,cycles,branches}", "cycles branches<0"},
    {{.cpu = SKYLAKE, .counters = 1}, "cycles,instructions", "cycles instructions"},
    {{.cpu = ALDER_LAKE}, "cycles,instructions", "cycles cycles instructions<0 instructions<1"},
    {{.cpu = BIG_LITTLE}, "cycles,instructions", "cycles cycles instructions<0 instructions<1"},
};

START_TEST(events_of_a_ratio_share_a_group)
{
    plan(plans[_i].machine, plans[_i].events);
    ck_assert_str_eq(groups(), plans[_i].groups);
    ck_assert(setup.recipes.items[0].follows_thread == (plans[_i].machine.cpu != BIG_LITTLE));
    for (size_t i = 0; i < setup.recipes.count; i++)
        ck_assert_uint_eq(setup.recipes.items[i].attr.sample_period, 0);
}

START_TEST(a_group_that_cannot_fit_is_refused)
{
    ck_assert(!try_plan((struct machine){.cpu = SKYLAKE}, "{r1,r2,r3,r4,r5}"));
    assert_contains(trial.refusal.message, "group of r1");
}

START_TEST(an_ordinary_user_is_told_what_is_left_out)
{
    plan((struct machine){.cpu = SKYLAKE, .paranoid = 2}, NULL);
    assert_contains(notes(), "user mode only");
    assert_contains(notes(), "cannot count cpu-migrations: that takes kernel mode");
    ck_assert(sprof_is_left_to_scheduler(&trial.plan.events.items[1]));
    ck_assert(!(trial.run.events[0].flags & SPROF_EVENT_NO_KERNEL));
    ck_assert(trial.run.events[3].flags & SPROF_EVENT_NO_KERNEL);
}

START_TEST(a_hybrid_s_parts_add_up)
{
    plan((struct machine){.cpu = ALDER_LAKE},
         "cycles,instructions,L1-dcache-load-misses,stalled-cycles-backend");
    assert_contains(notes(), "L1-dcache-load-misses sees the cpu_core cores");
    /* The task ran for 60 ns on a P-core and 40 on an E-core. The last keeps time. */
    struct sprof_event_totals totals[] = {{240, 100, 60, 0}, {80, 100, 40, 0}, {480, 100, 60, 0},
                                          {40, 100, 40, 0},  {7, 100, 60, 0},  {0, 100, 100, 0}};
    ck_assert_uint_eq(setup.recipes.count, SPROF_COUNT_OF(totals));
    const struct sprof_counters counters = {
        .plan = &trial.plan, .setup = &setup, .run = &trial.run, .totals.items = totals};
    static struct sprof_counts counts;
    sprof_gather_counts(&counters, NULL, &counts);
    ck_assert_uint_eq(counts.count, 4);
    ck_assert_uint_eq(counts.items[0].counted.value, 320);
    ck_assert_uint_eq(counts.items[1].counted.value, 520);
    ck_assert(counts.items[1].is_grouped_with_base && counts.items[1].base == 0);
    for (size_t i = 0; i < 3; i++)
        ck_assert_uint_eq(counts.items[i].running_ns, counts.items[i].enabled_ns);
    ck_assert(!counts.items[3].counted.known && !counts.items[3].ratio);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, events_of_a_ratio_share_a_group, 0, SPROF_COUNT_OF(plans));
    tcase_add_test(tests, a_group_that_cannot_fit_is_refused);
    tcase_add_test(tests, an_ordinary_user_is_told_what_is_left_out);
    tcase_add_test(tests, a_hybrid_s_parts_add_up);
}
