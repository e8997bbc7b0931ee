/* Event set-up against a model of the kernel that refuses what other machines refuse. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "event/plan.h"
#include "harness/program.h"
#include "harness/suite.h"

struct machine {
    bool has_pmu;
    bool refuses_exclude_guest;
    bool predates_lost_and_build_id;
    bool has_seccomp_filter;
    int paranoid;
};

static int open_event(void *context, const struct perf_event_attr *attr, int32_t tid, int cpu)
{
    (void)tid, (void)cpu;
    const struct machine *machine = context;
    bool has_kernel_chain =
        (attr->sample_type & PERF_SAMPLE_CALLCHAIN) && !attr->exclude_callchain_kernel;
    if (machine->has_seccomp_filter)
        return -EPERM;
    if (machine->predates_lost_and_build_id &&
        (attr->build_id || (attr->read_format & PERF_FORMAT_LOST)))
        return -EINVAL;
    if (machine->paranoid > 2 ||
        (machine->paranoid == 2 && (!attr->exclude_kernel || has_kernel_chain)))
        return -EACCES;
    if (attr->freq && attr->sample_freq > 5000)
        return -EINVAL;
    if (attr->type == PERF_TYPE_SOFTWARE)
        return 0;
    if (!machine->has_pmu)
        return -ENOENT;
    return machine->refuses_exclude_guest && attr->exclude_guest ? -EINVAL : 0;
}

static void close_event(void *context, int fd)
{
    (void)context, (void)fd;
}

static char *read_text(void *context, const char *path)
{
    const struct machine *machine = context;
    char paranoid[16];
    snprintf(paranoid, sizeof(paranoid), "%d\n", machine->paranoid);
    if (strstr(path, "paranoid"))
        return strdup(paranoid);
    return strdup(strstr(path, "max_sample_rate") ? "5000\n" : "0-2,5,7-8\n");
}

static char *list_folder(void *context, const char *path)
{
    (void)context, (void)path;
    return NULL;
}

static struct sprof_record_options options = {.max_callers = SPROF_WHOLE_STACK};
static struct sprof_plan plan;
static struct sprof_run run;
static struct sprof_error error;

/* The first event's attr, or NULL when the plan is refused. */
static const struct perf_event_attr *plan_on(struct machine machine, const char *events)
{
    sprof_plan_clear(&plan);
    sprof_run_clear(&run);
    const struct sprof_system system = {&machine, open_event, close_event, read_text, list_folder};
    struct sprof_record_options with_events = options;
    with_events.event_lists = &events;
    with_events.event_list_count = events != NULL;
    bool made = sprof_plan_make(&plan, &system, &with_events, &run, &error);
    return made ? &plan.events.items[0].attr : NULL;
}

static const struct machine bare_metal = {.has_pmu = true};

START_TEST(the_default_is_cycles_with_stacks)
{
    const struct perf_event_attr *attr = plan_on(bare_metal, NULL);
    ck_assert_str_eq(run.events[0].name, "cycles");
    ck_assert_uint_eq(run.events[0].flags, SPROF_EVENT_IS_CYCLES);
    ck_assert_uint_eq(run.note_count, 0);
    ck_assert(attr->freq && attr->sample_freq == 999 && (attr->sample_type & PERF_SAMPLE_PERIOD));
    ck_assert(attr->inherit && attr->mmap2 && !attr->precise_ip && !attr->exclude_callchain_user);
    ck_assert_uint_eq(attr->sample_stack_user, 24576);
    ck_assert_uint_eq(plan.cpus.count, 6);
    ck_assert_mem_eq(plan.cpus.items, ((int[]){0, 1, 2, 5, 7, 8}), 6 * sizeof(int));
}
END_TEST

START_TEST(a_plain_user_without_a_pmu_gets_a_user_mode_clock)
{
    ck_assert_ptr_nonnull(plan_on((struct machine){.paranoid = 2}, NULL));
    ck_assert_str_eq(run.events[0].name, "cpu-clock");
    ck_assert_uint_eq(run.events[0].flags, SPROF_EVENT_IS_CLOCK | SPROF_EVENT_NO_KERNEL);
    ck_assert_uint_eq(run.note_count, 2);
    assert_contains(run.notes[0], "user mode only");
    assert_contains(run.notes[1], "no hardware counters");
}
END_TEST

static const struct {
    struct machine machine;
    const char *events;
    const char *message;
} refusals[] = {
    {{.paranoid = 2}, "cycles", "cannot sample cycles: this machine exposes no hardware"},
    {{.paranoid = 0}, "cpu-clock,cache-misses", "cannot sample cache-misses"},
    {{.paranoid = 2}, "cpu-clock:k", "needs kernel-mode sampling"},
    {{.paranoid = 2}, "context-switches", "needs kernel-mode sampling"},
    {{.paranoid = 3}, NULL, "kernel.perf_event_paranoid=2"},
    {{.has_seccomp_filter = true}, NULL, "seccomp"},
};

START_TEST(refusals_name_their_cause)
{
    ck_assert_ptr_null(plan_on(refusals[_i].machine, refusals[_i].events));
    assert_contains(error.message, refusals[_i].message);
}
END_TEST

START_TEST(only_the_features_at_fault_are_dropped)
{
    const struct perf_event_attr *attr =
        plan_on((struct machine){.has_pmu = true, .refuses_exclude_guest = true}, "cycles");
    ck_assert(!attr->exclude_guest && attr->build_id && (attr->read_format & PERF_FORMAT_LOST));
    attr = plan_on((struct machine){.predates_lost_and_build_id = true, .paranoid = 2}, "faults");
    ck_assert(attr->exclude_guest && !attr->build_id && attr->exclude_kernel);
}
END_TEST

START_TEST(rates_are_kept_within_the_kernels_limits)
{
    ck_assert_uint_eq(plan_on(bare_metal, "cycles/freq=9999/")->sample_freq, 5000);
    assert_contains(run.notes[0], "5000 Hz");
    ck_assert_uint_eq(plan_on(bare_metal, "cpu-clock/period=1/")->sample_period, 10000);
    assert_contains(run.notes[0], "10000 ns");
}
END_TEST

START_TEST(one_event_tracks_tasks_and_a_fixed_period_is_not_sampled)
{
    options.period = 100;
    const struct perf_event_attr *first = plan_on(bare_metal, "faults,cycles/freq=99/");
    const struct perf_event_attr *second = &plan.events.items[1].attr;
    ck_assert(first->mmap && first->task && first->comm);
    ck_assert(!second->mmap && !second->task && !second->comm);
    ck_assert(first->sample_period == 100 && !(first->sample_type & PERF_SAMPLE_PERIOD));
    ck_assert(second->freq && second->sample_freq == 99);
}
END_TEST

START_TEST(fewer_callers_ask_less_of_the_kernel)
{
    options.max_callers = 4;
    ck_assert_uint_eq(plan_on(bare_metal, NULL)->sample_stack_user, 8192);
    options.stack_copy_size = 1001;
    ck_assert_uint_eq(plan_on(bare_metal, NULL)->sample_stack_user, 1008);
    const uint64_t stack_bits = PERF_SAMPLE_STACK_USER | PERF_SAMPLE_CALLCHAIN;
    options.unwind = SPROF_UNWIND_FP;
    ck_assert_uint_eq(plan_on(bare_metal, NULL)->sample_type & stack_bits, PERF_SAMPLE_CALLCHAIN);
    options.max_callers = 0;
    ck_assert_uint_eq(plan_on(bare_metal, NULL)->sample_type & stack_bits, 0);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, the_default_is_cycles_with_stacks);
    tcase_add_test(tests, a_plain_user_without_a_pmu_gets_a_user_mode_clock);
    tcase_add_loop_test(tests, refusals_name_their_cause, 0, SPROF_COUNT_OF(refusals));
    tcase_add_test(tests, only_the_features_at_fault_are_dropped);
    tcase_add_test(tests, rates_are_kept_within_the_kernels_limits);
    tcase_add_test(tests, one_event_tracks_tasks_and_a_fixed_period_is_not_sampled);
    tcase_add_test(tests, fewer_callers_ask_less_of_the_kernel);
}
