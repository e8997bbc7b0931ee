/* Event set-up on models of other machines: the default set, privilege, precision, hybrid CPUs. */
#include "event/models.h"

#define DEFAULT_SET(period) "cycles@999 cache-misses/" #period " branch-misses/70001 instructions"
#define HYBRID_SET(period)                                                                         \
    "cycles@999 cycles@999 cache-misses/" #period " cache-misses/" #period                         \
    " branch-misses/70001 branch-misses/70001 instructions instructions"
#define USER_ONLY                                                                                  \
    "sampling user mode only: kernel mode takes CAP_PERFMON or sysctl "                            \
    "kernel.perf_event_paranoid=1\n"
#define NO_LBR                                                                                     \
    "no branch history: this machine offers no LBR or the like for it (most VMs hide it)\n"

static const struct machine bare_metal = {SKYLAKE, .paranoid = 1};

static const struct {
    const char *events;
    const char *misses;
    bool has_history;
    const char *notes;
} defaults[CPU_MODEL_COUNT] = {
    [NO_PMU] = {"cpu-clock@999", NULL, false,
                "sampling cpu-clock in place of cycles: this machine exposes no hardware counters "
                "(a VM?)\n"},
    [SKYLAKE] = {DEFAULT_SET(70001), "last-level", true, ""},
    [ALDER_LAKE] = {HYBRID_SET(70001), "last-level", true, ""},
    [ZEN_3] = {DEFAULT_SET(150001), "L2", false,
               "no branch history: on this CPU it takes one more event; -b adds it\n"},
    [ZEN_4] = {DEFAULT_SET(150001), "L2", true, ""},
    [NEOVERSE] = {DEFAULT_SET(200003), "L1 data", false, NO_LBR},
    [NEOVERSE_BRBE] = {DEFAULT_SET(200003), "L1 data", true, ""},
    [BIG_LITTLE] = {HYBRID_SET(200003), "L1 data", false, NO_LBR},
};

static void check_default_event(size_t index, enum cpu_model cpu, bool user_only)
{
    const struct perf_event_attr *attr = attr_of(index);
    const struct sprof_event *event = &trial.run.events[index];
    bool samples = strcmp(event->name, "instructions") != 0;
    uint64_t history = PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_USER |
                       (user_only ? 0 : PERF_SAMPLE_BRANCH_KERNEL);
    ck_assert_uint_eq(attr->branch_sample_type, samples && defaults[cpu].has_history ? history : 0);
    ck_assert_uint_eq(attr->sample_stack_user, samples ? 24576 : 0);
    ck_assert(trial.plan.events.items[index].is_paced);
    ck_assert_int_eq(sprof_event_role(event), samples ? SPROF_ROLE_SAMPLED : SPROF_ROLE_COUNTED);
    ck_assert_int_eq(attr->exclude_kernel, user_only);
    ck_assert_int_eq((event->flags & SPROF_EVENT_NO_KERNEL) != 0, user_only);
    ck_assert(attr->inherit && attr->exclude_guest && !attr->precise_ip);
    if (strcmp(event->name, "cache-misses") == 0)
        assert_contains(event->meaning, defaults[cpu].misses);
}

START_TEST(the_default_set_at_each_paranoid_level)
{
    for (int paranoid = -1; paranoid <= 2; paranoid++) {
        plan_on((struct machine){_i, .paranoid = paranoid}, NULL);
        ck_assert_str_eq(events_in_brief(), defaults[_i].events);
        ck_assert_int_eq(sprof_event_unit(sprof_run_main_event(&trial.run)),
                         _i == NO_PMU ? SPROF_UNIT_CPU_NS : SPROF_UNIT_CYCLES);
        for (size_t i = 0; i < trial.plan.events.count; i++)
            check_default_event(i, _i, paranoid == 2);
        size_t first_size = paranoid == 2 ? strlen(USER_ONLY) : 0;
        ck_assert_int_eq(strncmp(notes(), USER_ONLY, first_size), 0);
        ck_assert_str_eq(notes() + first_size, defaults[_i].notes);
    }
    ck_assert_uint_eq(trial.plan.cpus.count, 6);
    ck_assert_mem_eq(trial.plan.cpus.items, ((int[]){0, 1, 2, 5, 7, 8}), 6 * sizeof(int));
    assert_contains(refusal_on((struct machine){_i, .paranoid = 3}, NULL),
                    "kernel.perf_event_paranoid=2");
}

START_TEST(a_rate_alone_samples_only_the_first_event)
{
    options.period = 100003;
    plan_on(bare_metal, NULL);
    ck_assert_str_eq(events_in_brief(), "cycles/100003 instructions");
    options = (struct sprof_record_options){.frequency = 99};
    plan_on(bare_metal, NULL);
    ck_assert_str_eq(events_in_brief(), "cycles@99 instructions");
}

static const struct {
    struct machine machine;
    const char *events;
    const char *message;
} refusals[] = {
    {{.paranoid = 2}, "cycles", "cannot sample cycles: this machine exposes no hardware"},
    {{.paranoid = 0}, "cpu-clock,cache-misses", "cannot sample cache-misses"},
    {{.paranoid = 2}, "cpu-clock:k", "needs kernel-mode sampling"},
    {{.paranoid = 2}, "context-switches", "needs kernel-mode sampling"},
    {{.has_seccomp_filter = true}, NULL, "seccomp"},
    {{.cpu = ALDER_LAKE}, "stalled-cycles-backend", "this CPU has no counter for it"},
};

START_TEST(refusals_name_their_cause)
{
    assert_contains(refusal_on(refusals[_i].machine, refusals[_i].events), refusals[_i].message);
}

START_TEST(an_old_kernel_costs_only_its_missing_features)
{
    const struct perf_event_attr *attr =
        plan_on((struct machine){SKYLAKE, .paranoid = 2, .is_old_kernel = true}, "cycles:pp");
    ck_assert(attr->exclude_guest && !trial.plan.tracker.build_id && attr->precise_ip == 2 &&
              attr->branch_sample_type);
    assert_contains(notes(), "Linux 6.0");
    assert_contains(notes(), "Linux 5.12");
}

static const struct {
    enum cpu_model cpu;
    int paranoid;
    const char *event;
    unsigned precision;
    bool has_history;
    const char *note;
} precise[] = {
    {SKYLAKE, 2, "cycles:ppp", 3, true, "callers of cycles:ppp come from frame pointers"},
    {ALDER_LAKE, 1, "cycles:P", 3, true, "frame pointers"},
    {ZEN_3, 1, "cycles:ppp", 2, false, "at precision 2"},
    {ZEN_4, 1, "cycles:p", 1, false, "includes time in virtual machines"},
    {ZEN_4, 2, "cycles:pp", 0, true, "without precision"},
    {ZEN_4, 1, "cache-misses:pp", 0, true, "without precision"},
    {NEOVERSE, 1, "cycles:pp", 0, false, "ignore it"},
    {NO_PMU, 1, "cpu-clock:p", 0, false, "only hardware events"},
};

START_TEST(precision_and_stack_copies_exclude_each_other)
{
    const struct perf_event_attr *attr = plan_on(
        (struct machine){precise[_i].cpu, .paranoid = precise[_i].paranoid}, precise[_i].event);
    ck_assert_uint_eq(attr->precise_ip, precise[_i].precision);
    ck_assert_int_eq(!(attr->sample_type & PERF_SAMPLE_STACK_USER), precise[_i].precision > 0);
    ck_assert((attr->sample_type & PERF_SAMPLE_CALLCHAIN) && !attr->exclude_callchain_user);
    ck_assert_int_eq(attr->branch_sample_type != 0, precise[_i].has_history);
    ck_assert(trial.plan.tracker.build_id && (attr->read_format & PERF_FORMAT_LOST));
    assert_contains(notes(), precise[_i].note);
}

START_TEST(asking_for_stack_copies_outranks_precision)
{
    options.unwind = SPROF_UNWIND_DWARF;
    const struct perf_event_attr *attr = plan_on(bare_metal, "cycles:pp");
    ck_assert(!attr->precise_ip && attr->sample_stack_user);
    assert_contains(notes(), "--unwind dwarf");
}

START_TEST(each_core_type_gets_its_own_event)
{
    plan_on((struct machine){.cpu = ALDER_LAKE}, "cache-misses,mem-loads");
    ck_assert_uint_eq(attr_of(0)->config, (uint64_t)ATOM_TYPE << 32 | PERF_COUNT_HW_CACHE_MISSES);
    ck_assert_uint_eq(attr_of(1)->config,
                      (uint64_t)PERF_TYPE_RAW << 32 | PERF_COUNT_HW_CACHE_MISSES);
    ck_assert(attr_of(2)->type == ATOM_TYPE && attr_of(2)->config == 0x5d0);
    ck_assert(attr_of(3)->type == PERF_TYPE_RAW && attr_of(3)->config == 0x1cd);
    ck_assert_str_eq(notes(), "");
    ck_assert_uint_eq(plan_on((struct machine){.cpu = BIG_LITTLE}, "cycles")->config, 0);
}

static const char *const partial[][2] = {{"r00c4", "the cpu_core cores"},
                                         {"cpu_atom/cycles/", "the cpu_atom cores"},
                                         {"L1-dcache-load-misses", "the cpu_core cores"}};

START_TEST(an_event_of_one_core_type_says_so_and_is_not_scaled)
{
    plan_on((struct machine){.cpu = ALDER_LAKE}, partial[_i][0]);
    ck_assert_uint_eq(trial.run.event_count, 1);
    assert_contains(notes(), partial[_i][1]);
    struct sprof_tally *tallies = trial.run.events[0].tallies;
    sprof_tally_set(&tallies[SPROF_EVENT_ENABLED_NS], 1000);
    sprof_tally_set(&tallies[SPROF_EVENT_RUNNING_NS], 300);
    sprof_plan_share_enabled_time(&trial.plan, &trial.run);
    ck_assert_uint_eq(tallies[SPROF_EVENT_ENABLED_NS].value, 300);
}

START_TEST(rates_are_kept_within_the_kernels_limits)
{
    ck_assert_uint_eq(plan_on(bare_metal, "branches/freq=9999/")->sample_freq, 5000);
    assert_contains(notes(), "5000 Hz");
    ck_assert_uint_eq(plan_on(bare_metal, "cpu-clock/period=1/")->sample_period, 10000);
    assert_contains(notes(), "10000 ns");
    options.frequency = SPROF_MAX_FREQUENCY;
    ck_assert_uint_eq(plan_on(bare_metal, NULL)->sample_period,
                      BIG_MHZ * 1000000ULL / MODEL_MAX_RATE);
    ck_assert_str_eq(events_in_brief(), "cycles@5000 instructions");
}

START_TEST(members_of_groups_become_separate_events)
{
    plan_on(bare_metal, "faults, {cycles, cpu/event=1,period=7/}:u ,{cycles,branches}:u,{cs}");
    ck_assert_str_eq(events_in_brief(),
                     "faults@999 cycles:u@999 cpu/event=1,period=7/:u/7 branches:u@999 cs@999");
    for (size_t i = 0; i < 5; i++)
        ck_assert_uint_eq(attr_of(i)->exclude_kernel, i >= 1 && i <= 3);
    assert_contains(notes(), "members of a group as separate events");
}

START_TEST(a_fixed_period_is_not_sampled)
{
    options.period = 100;
    const struct perf_event_attr *first = plan_on(bare_metal, "faults,branches/freq=99/");
    const struct perf_event_attr *second = attr_of(1);
    ck_assert(first->sample_period == 100 && !(first->sample_type & PERF_SAMPLE_PERIOD));
    ck_assert(second->freq && second->sample_freq == 99);
}

START_TEST(the_tracker_keeps_time_and_waits_only_for_a_launched_target)
{
    const uint64_t times = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    const struct perf_event_attr *tracker = &trial.plan.tracker;
    options.command = (char *const[]){NULL};
    ck_assert(plan_on(bare_metal, NULL)->enable_on_exec);
    ck_assert(sprof_event_is_software(tracker, PERF_COUNT_SW_DUMMY));
    ck_assert(tracker->disabled && tracker->enable_on_exec && tracker->build_id);
    ck_assert_uint_eq(tracker->read_format, times | PERF_FORMAT_LOST);

    options.ids = (const int32_t[]){1};
    options.id_count = 1;
    options.ids_are_threads = _i;
    const struct perf_event_attr *attr =
        plan_on((struct machine){SKYLAKE, .paranoid = 2, .is_old_kernel = true}, NULL);
    ck_assert(!attr->disabled && !attr->enable_on_exec);
    ck_assert(!tracker->disabled && !tracker->enable_on_exec);
    ck_assert(tracker->inherit && tracker->mmap2 && tracker->comm && tracker->task);
    ck_assert_uint_eq(tracker->read_format, times);
}

START_TEST(fewer_callers_ask_less_of_the_kernel)
{
    options.max_callers = 4;
    ck_assert_uint_eq(plan_on(bare_metal, NULL)->sample_stack_user, 4096);
    options.stack_copy_size = 1001;
    ck_assert_uint_eq(plan_on(bare_metal, NULL)->sample_stack_user, 1008);
    const uint64_t stack_bits = PERF_SAMPLE_STACK_USER | PERF_SAMPLE_CALLCHAIN;
    options.unwind = SPROF_UNWIND_FP;
    ck_assert_uint_eq(plan_on(bare_metal, NULL)->sample_type & stack_bits, PERF_SAMPLE_CALLCHAIN);
    options.max_callers = 0;
    ck_assert_uint_eq(plan_on(bare_metal, NULL)->sample_type & stack_bits, 0);
}

START_TEST(the_main_event_is_the_first_with_samples_of_its_own)
{
    struct sprof_event events[] = {{.flags = SPROF_EVENT_COUNT_ONLY | SPROF_EVENT_IS_CYCLES},
                                   {.flags = SPROF_EVENT_FOLLOWS_LEADER},
                                   {.flags = SPROF_EVENT_IS_WALL_CLOCK},
                                   {.flags = SPROF_EVENT_IS_CLOCK}};
    struct sprof_run run = {.events = events, .event_count = SPROF_COUNT_OF(events)};
    ck_assert_ptr_eq(sprof_run_main_event(&run), &events[2]);
    ck_assert_int_eq(sprof_event_role(&events[1]), SPROF_ROLE_FOLLOWER);
    ck_assert_int_eq(sprof_event_unit(&events[1]), SPROF_UNIT_COUNT);
    ck_assert_int_eq(sprof_event_unit(&events[2]), SPROF_UNIT_WALL_NS);
    run.event_count = 2;
    ck_assert_ptr_null(sprof_run_main_event(&run));
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, the_main_event_is_the_first_with_samples_of_its_own);
    tcase_add_loop_test(tests, the_default_set_at_each_paranoid_level, 0, SPROF_COUNT_OF(defaults));
    tcase_add_test(tests, a_rate_alone_samples_only_the_first_event);
    tcase_add_loop_test(tests, refusals_name_their_cause, 0, SPROF_COUNT_OF(refusals));
    tcase_add_test(tests, an_old_kernel_costs_only_its_missing_features);
    tcase_add_loop_test(tests, precision_and_stack_copies_exclude_each_other, 0,
                        SPROF_COUNT_OF(precise));
    tcase_add_test(tests, asking_for_stack_copies_outranks_precision);
    tcase_add_test(tests, each_core_type_gets_its_own_event);
    tcase_add_loop_test(tests, an_event_of_one_core_type_says_so_and_is_not_scaled, 0,
                        SPROF_COUNT_OF(partial));
    tcase_add_test(tests, rates_are_kept_within_the_kernels_limits);
    tcase_add_test(tests, members_of_groups_become_separate_events);
    tcase_add_test(tests, a_fixed_period_is_not_sampled);
    tcase_add_loop_test(tests, the_tracker_keeps_time_and_waits_only_for_a_launched_target, 0, 2);
    tcase_add_test(tests, fewer_callers_ask_less_of_the_kernel);
}
