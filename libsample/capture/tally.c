#include "capture/tally.h"

#include <math.h>

/* The scheduler's accounts come in ticks, and are read a moment after the events stop. */
#define ACCOUNTS_SLACK_NS (30 * SPROF_NS_PER_MS)

struct sum {
    double counted;
    double enabled_ns;
    double running_ns;
};

struct tallier {
    struct sprof_run *run;
    const struct sprof_tally_input *input;
    const struct sprof_setup *setup;
    uint32_t main_event;
    double kept_ns;   /* by the event that keeps time on threads; overlaps count twice */
    double own_share; /* the part of that which is the target's own, and counts once */
};

/* Estimates can fall a little from one update to the next. */
static void raise_to(struct sprof_tally *tally, double value)
{
    sprof_tally_set(tally, SPROF_MAX(tally->value, (uint64_t)llround(fmax(value, 0))));
}

static double share(double part, double whole)
{
    return whole > 0 ? part / whole : 1;
}

static double all_of(struct sprof_weights weights)
{
    return (double)(weights.kept + weights.foreign + weights.duplicate);
}

static struct sum sum_of_recipe(const struct tallier *tallier, size_t index)
{
    struct sprof_event_totals totals = tallier->input->set->counters.totals.items[index];
    /* Software events never wait for a counter. */
    bool is_software = !sprof_event_uses_counter(&tallier->setup->recipes.items[index].attr);
    uint64_t enabled_ns = is_software ? 0 : totals.enabled_ns;
    return (struct sum){(double)totals.counted, (double)SPROF_MAX(enabled_ns, totals.running_ns),
                        (double)totals.running_ns};
}

static void add_scaled(struct sum *sum, struct sum part, double scale)
{
    sum->counted += part.counted * scale;
    sum->enabled_ns += part.enabled_ns * scale;
    sum->running_ns += part.running_ns * scale;
}

static struct sum sum_of_forms(const struct tallier *tallier, size_t event, bool in_bursts)
{
    struct sum sum = {0};
    for (size_t i = 0; i < tallier->setup->recipes.count; i++) {
        const struct sprof_recipe *recipe = &tallier->setup->recipes.items[i];
        if (recipe->event == event && recipe->is_burst == in_bursts)
            add_scaled(&sum, sum_of_recipe(tallier, i), 1);
    }
    return sum;
}

static const struct sprof_recipe *first_recipe(const struct tallier *tallier, size_t event)
{
    const struct sprof_recipe *recipe = tallier->setup->recipes.items;
    while (recipe->event != event)
        recipe++;
    return recipe;
}

static bool counts_cpu_time(const struct tallier *tallier, size_t event)
{
    return sprof_event_unit(&tallier->run->events[event]) == SPROF_UNIT_CPU_NS;
}

static struct sum sum_on_threads(const struct tallier *tallier, size_t event)
{
    struct sum sum = sum_of_forms(tallier, event, false);
    if (tallier->input->used_bursts && first_recipe(tallier, event)->gears != 0) {
        /* The bursts stand for all the time in which the steady form was off. */
        struct sum bursts = sum_of_forms(tallier, event, true);
        add_scaled(&sum, bursts,
                   share(fmax(tallier->kept_ns - sum.enabled_ns, 0), bursts.enabled_ns));
    } else if (sprof_event_uses_counter(&first_recipe(tallier, event)->attr)) {
        /* Before Linux 6.14 a thread that exits while it waits for a counter takes that wait out of
         * the enabled time, which would hide multiplexing. */
        sum.enabled_ns = fmax(sum.enabled_ns, tallier->kept_ns);
    }
    return sum;
}

static void tally_on_threads(const struct tallier *tallier, size_t event)
{
    struct sum sum = sum_on_threads(tallier, event);
    struct sprof_weights weights = tallier->input->weights[event];
    struct sprof_tally *tallies = tallier->run->events[event].tallies;
    bool samples_tell_share = !counts_cpu_time(tallier, event) && all_of(weights) > 0;
    double own_share =
        samples_tell_share ? share((double)weights.kept, all_of(weights)) : tallier->own_share;
    raise_to(&tallies[SPROF_EVENT_COUNTED], sum.counted * own_share);
    raise_to(&tallies[SPROF_EVENT_ENABLED_NS], sum.enabled_ns * tallier->own_share);
    raise_to(&tallies[SPROF_EVENT_RUNNING_NS], sum.running_ns * tallier->own_share);
}

/* Over all types of core. */
static double enabled_on_cpus(const struct tallier *tallier, size_t first)
{
    double enabled_ns = 0;
    for (size_t i = sprof_event_part_count(&tallier->input->set->plan.events, first); i-- > 0;)
        enabled_ns += sum_of_forms(tallier, first + i, false).enabled_ns;
    return enabled_ns;
}

/* The counters ran for others too, and while the CPUs were idle. The run gets the target's part. */
static void tally_on_cpus(const struct tallier *tallier, size_t event, double enabled_ns)
{
    struct sum sum = sum_of_forms(tallier, event, false);
    struct sprof_weights weights = tallier->input->weights[event];
    double cpu_ns = (double)tallier->run->tallies[SPROF_RUN_CPU_NS].value;
    struct sprof_tally *tallies = tallier->run->events[event].tallies;
    raise_to(&tallies[SPROF_EVENT_ENABLED_NS], cpu_ns);
    raise_to(&tallies[SPROF_EVENT_RUNNING_NS], cpu_ns * share(sum.running_ns, enabled_ns));
    if (counts_cpu_time(tallier, event))
        raise_to(&tallies[SPROF_EVENT_COUNTED], cpu_ns);
    else if (all_of(weights) == 0 && !sprof_target_is_wide(tallier->input->target->kind))
        return; /* nothing says whose the count is */
    else if (tallier->setup->filters_by_bpf)
        raise_to(&tallies[SPROF_EVENT_COUNTED], (double)weights.kept);
    else
        raise_to(&tallies[SPROF_EVENT_COUNTED],
                 sum.counted * share((double)weights.kept, all_of(weights)));
}

static double charged_ns(const struct tallier *tallier)
{
    const struct sprof_tally_input *input = tallier->input;
    return fmax((double)(input->charged.user_ns + input->charged.kernel_ns) -
                    (double)input->overhead.charged_ns,
                0);
}

/* The time keeper has exactly the tasks and the span that were sampled. The accounts are coarser,
 * but also show what it missed, such as a set-user-ID program. An attached process's children may
 * be from before the recording. */
static double time_by_keeper(struct tallier *tallier)
{
    const struct sprof_tally_input *input = tallier->input;
    struct sprof_weights weights = input->weights[tallier->main_event];
    double once =
        1 - (weights.duplicate > 0 ? share((double)weights.duplicate, all_of(weights)) : 0);
    double own_ns = fmax(tallier->kept_ns * once - (double)input->overhead.cpu_ns, 0);
    tallier->own_share = share(own_ns, tallier->kept_ns);

    double least_ns = charged_ns(tallier);
    if (input->some_left_events)
        raise_to(&tallier->run->tallies[SPROF_RUN_UNFOLLOWED_NS], least_ns - own_ns);
    else if (input->target->kind != SPROF_TARGET_COMMAND)
        least_ns -= (double)(input->charged.children_ns + ACCOUNTS_SLACK_NS);
    return fmax(own_ns, least_ns);
}

/* 0 unless every loss is known to be a sample of the target's clock. */
static double lost_time_ns(const struct tallier *tallier)
{
    if (!sprof_hears_of_strangers(tallier->setup) || tallier->run->event_count > 1)
        return 0;
    return (double)tallier->run->tallies[SPROF_RUN_LOST].value *
           (double)first_recipe(tallier, tallier->main_event)->weight;
}

static double time_by_accounts(struct tallier *tallier)
{
    const struct sprof_event_set *set = tallier->input->set;
    double time_ns = charged_ns(tallier);
    /* A cgroup's accounts are for all CPUs, and version 1 has none. */
    if (tallier->input->target->cgroup &&
        (time_ns == 0 || set->cpu_events.wanted.count < set->plan.cpus.count))
        return enabled_on_cpus(tallier, tallier->main_event);
    /* The accounts miss what a process used since they were read, if a stranger reaps it. */
    if (counts_cpu_time(tallier, tallier->main_event))
        time_ns = fmax(time_ns, (double)tallier->input->weights[tallier->main_event].kept +
                                    lost_time_ns(tallier));
    tallier->own_share = fmin(share(time_ns, tallier->kept_ns), 1);
    return time_ns;
}

/* Only samples from timers on threads show how much overlapping time keepers saw twice. */
bool sprof_trusts_time_keeper(const struct sprof_event_set *set)
{
    return !set->setup.trackers_on_cpus &&
           !(set->setup.timers_on_cpus && set->attached.may_overlap);
}

static void tally_cpu_time(struct tallier *tallier)
{
    const struct sprof_tally_input *input = tallier->input;
    struct sprof_tally *tallies = tallier->run->tallies;
    double cpu_ns =
        sprof_trusts_time_keeper(input->set) ? time_by_keeper(tallier) : time_by_accounts(tallier);
    raise_to(&tallies[SPROF_RUN_CPU_NS], cpu_ns);
    /* The accounts never see children that nobody waits for, so their split may be of little. */
    double all_charged_ns = (double)(input->charged.user_ns + input->charged.kernel_ns);
    if (all_charged_ns == 0 || 2 * (all_charged_ns + ACCOUNTS_SLACK_NS) < cpu_ns) {
        tallies[SPROF_RUN_USER_NS].known = tallies[SPROF_RUN_KERNEL_NS].known = false;
        return;
    }
    double user_ns = fmax((double)input->charged.user_ns - (double)input->overhead.user_ns, 0);
    user_ns = cpu_ns * fmin(share(user_ns, charged_ns(tallier)), 1);
    raise_to(&tallies[SPROF_RUN_KERNEL_NS], cpu_ns - user_ns);
    raise_to(&tallies[SPROF_RUN_USER_NS], user_ns);
}

/* Each timer of each task may stop anywhere in a period. */
static void tally_part_periods(const struct tallier *tallier)
{
    const struct sprof_counters *counters = &tallier->input->set->counters;
    const struct sprof_event_request *request = first_recipe(tallier, tallier->main_event)->request;
    double period_ns = (double)SPROF_NS_PER_S / (double)SPROF_MAX(request->rate_hz, 1);
    double tasks = (double)tallier->input->new_tasks;
    double in_bursts = fmin((double)tallier->input->new_tasks_in_bursts, tasks);
    double most_ns =
        (tasks - in_bursts + in_bursts / SPROF_MAX(tallier->setup->burst_factor, 1)) * period_ns;
    for (size_t i = 0; i < counters->all.count; i++)
        if (sprof_recipe_of(counters, &counters->all.items[i])->keeps_time)
            most_ns += fmin((double)counters->all.items[i].reading.running_ns, period_ns);
    raise_to(&tallier->run->tallies[SPROF_RUN_PART_PERIODS_NS], most_ns);
}

static void tally_losses(const struct tallier *tallier)
{
    const struct sprof_counters *counters = &tallier->input->set->counters;
    double lost = 0;
    double lost_of_event[SPROF_MAX_EVENTS] = {0};
    /* A sample that is lost with its stack may be of any event. */
    bool knows_events = tallier->setup->recipes.items[0].attr.read_format & SPROF_FORMAT_LOST;
    for (size_t i = 0; i < counters->totals.count; i++) {
        uint32_t event = tallier->setup->recipes.items[i].event;
        /* Some kernels count a tick that comes too soon after a late one as lost. In a burst it
         * may lie outside the window, and only a full ring gives cause to think otherwise. */
        bool is_real = !tallier->setup->recipes.items[i].is_burst || tallier->input->ring_was_full;
        is_real &= event != SPROF_TRACKER || !sprof_hears_of_strangers(tallier->setup);
        double lost_here = is_real ? (double)counters->totals.items[i].lost : 0;
        lost += lost_here;
        if (event < SPROF_MAX_EVENTS)
            lost_of_event[event] += lost_here;
        knows_events &= event != SPROF_STACK_OUTPUT;
    }
    /* LOST records tell only of the losses that a record has followed. */
    raise_to(&tallier->run->tallies[SPROF_RUN_LOST],
             fmax(lost, (double)tallier->input->announced_lost));
    for (size_t event = 0; knows_events && event < counters->plan->events.count; event++)
        raise_to(&tallier->run->events[event].tallies[SPROF_EVENT_LOST], lost_of_event[event]);
}

void sprof_update_tallies(struct sprof_run *run, const struct sprof_tally_input *input)
{
    const struct sprof_plan *plan = &input->set->plan;
    struct tallier tallier = {.run = run,
                              .input = input,
                              .setup = &input->set->setup,
                              .main_event = (uint32_t)(sprof_run_main_event(run) - run->events),
                              .own_share = 1};
    for (size_t i = 0; i < tallier.setup->recipes.count; i++)
        if (tallier.setup->recipes.items[i].keeps_time)
            tallier.kept_ns = sum_of_recipe(&tallier, i).enabled_ns;
    tally_losses(&tallier);
    tally_cpu_time(&tallier);
    if (!sprof_recipe_is_on_cpus(first_recipe(&tallier, tallier.main_event)))
        tally_part_periods(&tallier);
    for (size_t first = 0, count; first < plan->events.count; first += count) {
        count = sprof_event_part_count(&plan->events, first);
        for (size_t event = first; event < first + count; event++)
            if (plan->events.items[event].is_probe)
                raise_to(&run->events[event].tallies[SPROF_EVENT_COUNTED],
                         sum_of_forms(&tallier, event, false).counted);
            else if (sprof_recipe_is_on_cpus(first_recipe(&tallier, event)))
                tally_on_cpus(&tallier, event, enabled_on_cpus(&tallier, first));
            else
                tally_on_threads(&tallier, event);
    }
    sprof_plan_share_enabled_time(plan, run);
}
