/* What is asked of the branch hardware, on models of other machines. */
#include "event/models.h"

#define BRANCH(name) PERF_SAMPLE_BRANCH_##name
#define USER_HISTORY (BRANCH(ANY) | BRANCH(USER))

static const enum cpu_model with_history[] = {SKYLAKE, ALDER_LAKE, ZEN_4, NEOVERSE_BRBE};

START_TEST(history_comes_beside_the_stack_with_any_filter)
{
    const struct machine machine = {with_history[_i], .paranoid = 2};
    options.branches = SPROF_BRANCHES_LBR;
    const struct perf_event_attr *attr = plan_on(machine, "cache-misses,faults");
    ck_assert(attr->branch_sample_type == USER_HISTORY && attr->sample_stack_user > 0);
    assert_contains(notes(), "the samples of faults carry no branch history");
    options.branch_filter = "Any_Call, any_ret";
    ck_assert_uint_eq(plan_on(machine, "cycles")->branch_sample_type,
                      BRANCH(ANY_CALL) | BRANCH(ANY_RETURN) | BRANCH(USER));
    options.branch_filter = "u";
    ck_assert_uint_eq(plan_on((struct machine){.cpu = machine.cpu}, "cycles")->branch_sample_type,
                      USER_HISTORY);
}

START_TEST(none_asks_for_nothing_and_says_nothing)
{
    options.branches = SPROF_BRANCHES_NONE;
    for (enum cpu_model cpu = SKYLAKE; cpu < CPU_MODEL_COUNT; cpu++) {
        ck_assert_uint_eq(plan_on((struct machine){.cpu = cpu}, NULL)->branch_sample_type, 0);
        ck_assert_str_eq(notes(), "");
    }
}

START_TEST(zen_3_gets_its_own_event_when_history_is_insisted_on)
{
    const struct machine zen_3 = {ZEN_3, .paranoid = 2};
    options.branches = SPROF_BRANCHES_LBR;
    ck_assert_uint_eq(plan_on(zen_3, "cycles")->branch_sample_type, 0);
    ck_assert_str_eq(events_in_brief(), "cycles@999 branch-brs/500009");
    ck_assert(attr_of(1)->type == PERF_TYPE_RAW && attr_of(1)->config == 0xc4);
    ck_assert_uint_eq(attr_of(1)->branch_sample_type, USER_HISTORY);
    assert_contains(notes(), "the added event branch-brs");
    ck_assert_uint_eq(plan_on(zen_3, "rc4/period=1000/")->branch_sample_type, USER_HISTORY);
    ck_assert_uint_eq(trial.run.event_count, 1);
}

START_TEST(insisting_on_history_outranks_precision)
{
    options.branches = SPROF_BRANCHES_LBR;
    const struct perf_event_attr *attr = plan_on((struct machine){.cpu = ZEN_4}, "cycles:pp");
    ck_assert(attr->branch_sample_type && !attr->precise_ip && attr->sample_stack_user > 0);
    assert_contains(notes(), "without precision");
}

START_TEST(an_lbr_that_cannot_freeze_keeps_to_user_mode)
{
    struct machine zen_4 = {ZEN_4, .paranoid = 1, .lacks_lbr_freeze = true};
    const struct perf_event_attr *attr = plan_on(zen_4, NULL);
    ck_assert(attr->branch_sample_type == USER_HISTORY && !attr->exclude_kernel);
    assert_contains(notes(), "branch history is of user mode only");
    options.branch_filter = "any,u";
    plan_on(zen_4, NULL);
    ck_assert_str_eq(notes(), "");
    options.branch_filter = "any,k";
    ck_assert_uint_eq(plan_on(zen_4, NULL)->branch_sample_type, BRANCH(ANY) | BRANCH(KERNEL));
    assert_contains(notes(), "histories end in the kernel's branches");
    options.branch_filter = NULL;
    zen_4.paranoid = 2;
    plan_on(zen_4, NULL);
    ck_assert_ptr_null(strstr(notes(), "LBR"));
}

START_TEST(history_gives_way_when_it_would_keep_events_off_the_counters)
{
    struct machine machine = {_i, .paranoid = 1, .lbr_filter_in_use = USER_HISTORY};
    plan_on(machine, NULL);
    for (size_t i = 0; i < trial.plan.events.count; i++)
        ck_assert_uint_eq(attr_of(i)->branch_sample_type, 0);
    ck_assert_str_eq(notes(),
                     "no branch history: another tracer or profiler holds the branch hardware\n");
    ck_assert_uint_eq(plan_on(machine, "cycles:u")->branch_sample_type, USER_HISTORY);
    const struct machine crowded = {_i, .paranoid = 2, .counters_are_taken = true};
    ck_assert_uint_eq(plan_on(crowded, NULL)->branch_sample_type, USER_HISTORY);
    options.unwind = SPROF_UNWIND_LBR;
    assert_contains(refusal_on(machine, NULL), "another tracer or profiler");
}

static const struct {
    struct machine machine;
    const char *events;
    const char *filter;
    const char *message;
} refusals[] = {
    {{.cpu = NO_PMU}, NULL, "any", "no hardware counters"},
    {{.cpu = NO_PMU}, NULL, "any", "try --branches step"},
    {{.cpu = NO_PMU}, "cpu-clock", "any", "try --branches step"},
    {{.cpu = SKYLAKE}, "cpu-clock", "any", "software events"},
    {{SKYLAKE, .lbr_is_busy = true}, NULL, "any", "another tracer"},
    {{SKYLAKE, .lbr_filter_in_use = USER_HISTORY}, NULL, "cond", "another tracer or profiler"},
    {{SKYLAKE, .paranoid = 2}, NULL, "any,k", "kernel.perf_event_paranoid=1"},
    {{.cpu = SKYLAKE}, NULL, "calls", "unknown branch filter \"calls\""},
    {{.cpu = ZEN_3}, NULL, "cond", "with that filter"},
    {{.cpu = ZEN_3}, "branch-brs", "any", "fixed period"},
    {{.cpu = ZEN_4}, NULL, "any,no_flags", "with that filter"},
    {{.cpu = NEOVERSE}, NULL, "any", "no LBR or the like"},
};

START_TEST(insisting_fails_with_the_reason)
{
    options.branch_filter = refusals[_i].filter;
    assert_contains(refusal_on(refusals[_i].machine, refusals[_i].events), refusals[_i].message);
}

START_TEST(only_intel_gives_call_stacks)
{
    options.unwind = SPROF_UNWIND_LBR;
    const struct perf_event_attr *attr =
        plan_on((struct machine){.cpu = SKYLAKE}, "cycles:pp,faults");
    ck_assert_uint_eq(attr->branch_sample_type,
                      BRANCH(USER) | BRANCH(CALL_STACK) | BRANCH(NO_FLAGS) | BRANCH(NO_CYCLES));
    ck_assert(attr->precise_ip == 2 && !attr->sample_stack_user && attr_of(1)->sample_stack_user);
    ck_assert_str_eq(notes(), "faults cannot use the LBR, so its stacks are unwound\n");
    for (enum cpu_model cpu = ZEN_3; cpu < CPU_MODEL_COUNT; cpu++)
        assert_contains(refusal_on((struct machine){.cpu = cpu}, NULL), "only Intel");
    assert_contains(refusal_on((struct machine){.cpu = NO_PMU}, NULL), "Leave out --unwind lbr");
    options.branches = SPROF_BRANCHES_LBR;
    assert_contains(refusal_on((struct machine){.cpu = SKYLAKE}, NULL), "not both");
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, history_comes_beside_the_stack_with_any_filter, 0,
                        SPROF_COUNT_OF(with_history));
    tcase_add_test(tests, none_asks_for_nothing_and_says_nothing);
    tcase_add_test(tests, zen_3_gets_its_own_event_when_history_is_insisted_on);
    tcase_add_test(tests, insisting_on_history_outranks_precision);
    tcase_add_loop_test(tests, insisting_fails_with_the_reason, 0, SPROF_COUNT_OF(refusals));
    tcase_add_test(tests, an_lbr_that_cannot_freeze_keeps_to_user_mode);
    tcase_add_loop_test(tests, history_gives_way_when_it_would_keep_events_off_the_counters,
                        SKYLAKE, ALDER_LAKE + 1);
    tcase_add_test(tests, only_intel_gives_call_stacks);
}
