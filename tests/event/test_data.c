/* The events of record --data, on models of other machines. */
#include <errno.h>

#include "counter/setup.h"
#include "event/models.h"

#define DATA_FIELDS (PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_WEIGHT_TYPE)
#define HARDWARE_DATA (PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_WEIGHT_STRUCT)
#define FAULTS "page-faults/1"
#define PEBS "mem-loads@999 mem-stores@999"

static void ask_for_data(void)
{
    options.data = true;
}

static const struct {
    struct machine machine;
    const char *events;
    const char *note;
} choices[] = {
    {{NO_PMU, .paranoid = 2}, FAULTS, "this machine offers no PEBS or IBS"},
    {{SKYLAKE, .paranoid = 2}, PEBS, "come from Intel's PEBS"},
    {{SKYLAKE, .paranoid = 1, .hides_pebs = true}, FAULTS, "the kernel refused PEBS"},
    {{ALDER_LAKE, .paranoid = 2},
     "mem-loads@999 mem-loads@999 mem-stores@999 mem-stores@999",
     "come from Intel's PEBS"},
    {{ZEN_3, .paranoid = 1}, "ibs_op@999", "come from AMD's IBS"},
    {{ZEN_3, .paranoid = 2}, FAULTS, "the kernel refused IBS"},
    {{ZEN_4, .paranoid = 2}, "ibs_op@999", "come from AMD's IBS"},
    {{NEOVERSE, .paranoid = 1}, FAULTS, "does not support Arm's SPE"},
};

START_TEST(the_best_source_that_opens_is_chosen_and_named)
{
    plan_on(choices[_i].machine, NULL);
    ck_assert_str_eq(events_in_brief(), choices[_i].events);
    assert_contains(notes(), choices[_i].note);
    ck_assert(trial.plan.tracker.mmap_data);
    bool is_hardware = strcmp(choices[_i].events, FAULTS) != 0;
    for (size_t i = 0; i < trial.plan.events.count; i++) {
        ck_assert_uint_eq(attr_of(i)->sample_type & DATA_FIELDS,
                          is_hardware ? HARDWARE_DATA : PERF_SAMPLE_ADDR);
        ck_assert_int_eq(attr_of(i)->precise_ip != 0, is_hardware);
    }
}

START_TEST(encodings_come_from_sysfs)
{
    static const uint64_t configs[] = {0x5d0, PEBS_LOADS, 0x6d0, 0x2cd};
    plan_on((struct machine){ALDER_LAKE, .paranoid = 1}, NULL);
    for (size_t i = 0; i < SPROF_COUNT_OF(configs); i++) {
        ck_assert_uint_eq(attr_of(i)->config, configs[i]);
        ck_assert_uint_eq(attr_of(i)->config1, i < 2 ? 30 : 0);
    }
    const struct perf_event_attr *ibs = plan_on((struct machine){ZEN_4, .paranoid = 2}, NULL);
    ck_assert(ibs->type == IBS_TYPE && ibs->config == 1 << 19 && ibs->config2 == 1);
    const struct perf_event_attr *old =
        plan_on((struct machine){SKYLAKE, .paranoid = 1, .is_old_kernel = true}, NULL);
    ck_assert_uint_eq(old->sample_type & PERF_SAMPLE_WEIGHT_TYPE, PERF_SAMPLE_WEIGHT);
}

START_TEST(loads_of_p_cores_get_their_leader)
{
    plan_on((struct machine){ALDER_LAKE, .paranoid = 1}, NULL);
    ck_assert_int_eq(sprof_system_try(trial.plan.pmus.system, *attr_of(1), 0), ENODATA);
    struct sprof_setup setup = {0};
    struct sprof_target target = {.kind = _i ? SPROF_TARGET_EVERYTHING : SPROF_TARGET_COMMAND,
                                  .thread_count = 1};
    struct sprof_means means = {.descriptors = 1024, .rate_limit_hz = MODEL_MAX_RATE};
    struct sprof_error error;
    ck_assert(sprof_setup_make(&setup, &trial.plan, &target, &options, means, &error));
    size_t members = 0;
    for (size_t i = 0; i < setup.recipes.count; i++) {
        const struct sprof_recipe *member = &setup.recipes.items[i];
        if (member->leader == 0)
            continue;
        members++;
        const struct sprof_recipe *leader = &setup.recipes.items[member->leader - 1];
        ck_assert(leader < member && member->event == 1 && leader->place == member->place);
        ck_assert_uint_eq(leader->attr.config, PEBS_LOADS_LEADER);
        ck_assert(leader->attr.inherit == member->attr.inherit && !leader->attr.sample_period &&
                  leader->attr.clockid == member->attr.clockid);
        ck_assert(sprof_recipe_covers(leader, 0) && !sprof_recipe_covers(leader, 5));
    }
    ck_assert_uint_eq(members, 1);
    sprof_setup_clear(&setup);
}

START_TEST(every_fault_gets_a_stack_copy_only_from_bpf_or_on_request)
{
    options.unwind = _i == 2 ? SPROF_UNWIND_DWARF : SPROF_UNWIND_AUTO;
    plan_on((struct machine){NO_PMU, .paranoid = 2}, NULL);
    struct sprof_setup setup = {0};
    struct sprof_target target = {.kind = SPROF_TARGET_COMMAND, .thread_count = 1};
    struct sprof_means means = {.has_bpf = _i == 1, .descriptors = 1024};
    struct sprof_error error;
    ck_assert(sprof_setup_make(&setup, &trial.plan, &target, &options, means, &error));
    const struct sprof_recipe *faults = &setup.recipes.items[setup.recipes.count - 1];
    ck_assert_int_eq(faults->attr.sample_stack_user != 0, _i == 2);
    ck_assert_int_eq(faults->attr.exclude_callchain_user, _i != 0);
    ck_assert_int_eq(setup.lacks_copies, _i == 0);
    sprof_setup_clear(&setup);
}

START_TEST(named_events_stay_and_get_data_where_they_can)
{
    const struct machine skylake = {SKYLAKE, .paranoid = 1};
    ck_assert_uint_eq(plan_on(skylake, "cycles")->sample_type & DATA_FIELDS, 0);
    ck_assert_str_eq(events_in_brief(), "cycles@999 " PEBS);
    ck_assert_uint_eq(plan_on(skylake, "page-faults")->sample_type & DATA_FIELDS, PERF_SAMPLE_ADDR);
    ck_assert_str_eq(events_in_brief(), "page-faults@999");
    ck_assert_uint_eq(plan_on(skylake, "mem-loads")->sample_type & DATA_FIELDS, HARDWARE_DATA);
    ck_assert_uint_eq(plan_on(skylake, "r20d1:pp")->sample_type & DATA_FIELDS, HARDWARE_DATA);
    ck_assert_str_eq(events_in_brief(), "r20d1:pp@999");
    options.period = 500;
    options.unwind = SPROF_UNWIND_DWARF;
    ck_assert(!plan_on(skylake, NULL)->exclude_callchain_user);
    ck_assert_str_eq(events_in_brief(), "mem-loads/500");
    assert_contains(notes(), "the callers of mem-loads come from frame pointers");
    options.data = false;
    ck_assert_uint_eq(plan_on(skylake, "page-faults")->sample_type & DATA_FIELDS, 0);
    ck_assert(!trial.plan.tracker.mmap_data);
}

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, ask_for_data, NULL);
    tcase_add_loop_test(tests, the_best_source_that_opens_is_chosen_and_named, 0,
                        SPROF_COUNT_OF(choices));
    tcase_add_test(tests, encodings_come_from_sysfs);
    tcase_add_loop_test(tests, loads_of_p_cores_get_their_leader, 0, 2);
    tcase_add_loop_test(tests, every_fault_gets_a_stack_copy_only_from_bpf_or_on_request, 0, 3);
    tcase_add_test(tests, named_events_stay_and_get_data_where_they_can);
}
