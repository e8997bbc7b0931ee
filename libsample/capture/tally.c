#include "capture/capture.h"

#include "support/clock.h"

enum {
    /* A read takes a microsecond or so. */
    READS_A_REFRESH = 512
};

/* The scheduler's accounts come in ticks, and are read a moment after the events stop. */
#define ACCOUNTS_SLACK_NS (30 * SPROF_NS_PER_MS)

/* Estimates can fall a little from one update to the next. */
static void raise_to(struct sprof_tally *tally, uint64_t value)
{
    sprof_tally_set(tally, SPROF_MAX(tally->value, value));
}

static uint64_t scale(uint64_t value, uint64_t numerator, uint64_t denominator)
{
    return denominator == 0 ? 0
                            : (uint64_t)((double)value * ((double)numerator / (double)denominator));
}

/* What remains of a counter's reading once the share of the surplus samples is taken off. */
static uint64_t discount(uint64_t value, uint64_t seen, uint64_t surplus)
{
    return surplus == 0 ? value : scale(value, seen - surplus, seen);
}

static struct sprof_event_totals totals_of(const struct sprof_capture *capture, size_t event)
{
    struct sprof_event_totals totals = capture->counters.totals[event];
    /* Software events never wait for a counter. */
    if (totals.enabled_ns < totals.running_ns ||
        capture->run->events[event].type == PERF_TYPE_SOFTWARE)
        totals.enabled_ns = totals.running_ns;
    return totals;
}

/* Where events overlapped, the counters saw the same work twice. */
static void tally_thread_event(struct sprof_capture *capture, size_t event)
{
    struct sprof_event_totals totals = totals_of(capture, event);
    size_t witness = capture->run->events[event].flags & SPROF_EVENT_COUNT_ONLY ? 0 : event;
    uint64_t seen = capture->overlap.seen[witness];
    uint64_t surplus = capture->overlap.surplus[witness];
    struct sprof_tally *tallies = capture->run->events[event].tallies;
    raise_to(&tallies[SPROF_EVENT_COUNTED], discount(totals.counted, seen, surplus));
    raise_to(&tallies[SPROF_EVENT_ENABLED_NS], discount(totals.enabled_ns, seen, surplus));
    raise_to(&tallies[SPROF_EVENT_RUNNING_NS], discount(totals.running_ns, seen, surplus));
}

/* An event's enabled time is the CPU time of exactly the tasks and the span that were sampled. The
 * accounts are coarser, but also show what the events missed: a set-user-ID program, say, or a CPU
 * that came online. An attached process's children may be from before the recording. */
static uint64_t time_of_threads(const struct sprof_capture *capture, struct sprof_cpu_use charged)
{
    uint64_t least_ns = charged.user_ns + charged.kernel_ns;
    if (!capture->launch)
        least_ns -= SPROF_MIN(least_ns, charged.children_ns + ACCOUNTS_SLACK_NS);
    return SPROF_MAX(capture->run->events[0].tallies[SPROF_EVENT_ENABLED_NS].value, least_ns);
}

/* Over all types of core. */
static uint64_t enabled_on_cpus(const struct sprof_capture *capture, size_t first)
{
    uint64_t enabled_ns = 0;
    for (size_t i = sprof_event_part_count(&capture->plan.events, first); i-- > 0;)
        enabled_ns += totals_of(capture, first + i).enabled_ns;
    return enabled_ns;
}

static uint64_t time_on_cpus(const struct sprof_capture *capture, struct sprof_cpu_use charged)
{
    const struct sprof_members *members = &capture->members;
    uint64_t charged_ns = charged.user_ns + charged.kernel_ns;
    /* A cgroup's accounts are for all CPUs, and version 1 has none. */
    if (capture->accounts.cgroup &&
        (charged_ns == 0 || capture->cpu_events.wanted.count < capture->plan.cpus.count))
        return enabled_on_cpus(capture, 0);
    /* The accounts miss what a process used since they were read, if a stranger reaps it. */
    bool is_clock = capture->run->events[0].flags & SPROF_EVENT_IS_CLOCK;
    return SPROF_MAX(charged_ns, is_clock ? members->seen[0] - members->surplus[0] : 0);
}

/* The counters ran for others too, and while the CPUs were idle. The run gets the target's part. */
static void tally_cpu_event(struct sprof_capture *capture, size_t event, uint64_t enabled_ns)
{
    const struct sprof_members *members = &capture->members;
    struct sprof_event_totals totals = totals_of(capture, event);
    uint64_t cpu_ns = capture->run->tallies[SPROF_RUN_CPU_NS].value;
    uint32_t flags = capture->run->events[event].flags;
    struct sprof_tally *tallies = capture->run->events[event].tallies;
    raise_to(&tallies[SPROF_EVENT_ENABLED_NS], cpu_ns);
    raise_to(&tallies[SPROF_EVENT_RUNNING_NS], scale(cpu_ns, totals.running_ns, enabled_ns));
    if (flags & SPROF_EVENT_IS_CLOCK)
        raise_to(&tallies[SPROF_EVENT_COUNTED], cpu_ns);
    else if (members->seen[event] > 0 || members->takes_all) /* else nothing says whose it is */
        raise_to(&tallies[SPROF_EVENT_COUNTED],
                 discount(totals.counted, members->seen[event], members->surplus[event]));
}

static void tally_cpu_time(struct sprof_tally *tallies, uint64_t cpu_ns,
                           struct sprof_cpu_use charged)
{
    raise_to(&tallies[SPROF_RUN_CPU_NS], cpu_ns);
    uint64_t charged_ns = charged.user_ns + charged.kernel_ns;
    if (charged_ns == 0)
        return;
    uint64_t kernel_ns = SPROF_MIN(cpu_ns, scale(cpu_ns, charged.kernel_ns, charged_ns));
    raise_to(&tallies[SPROF_RUN_KERNEL_NS], kernel_ns);
    raise_to(&tallies[SPROF_RUN_USER_NS], cpu_ns - kernel_ns);
}

static void tally_on_threads(struct sprof_capture *capture, struct sprof_cpu_use charged)
{
    for (size_t event = 0; event < capture->run->event_count; event++)
        tally_thread_event(capture, event);
    tally_cpu_time(capture->run->tallies, time_of_threads(capture, charged), charged);
}

static void tally_on_cpus(struct sprof_capture *capture, struct sprof_cpu_use charged)
{
    tally_cpu_time(capture->run->tallies, time_on_cpus(capture, charged), charged);
    for (size_t first = 0, count; first < capture->run->event_count; first += count) {
        count = sprof_event_part_count(&capture->plan.events, first);
        for (size_t event = first; event < first + count; event++)
            tally_cpu_event(capture, event, enabled_on_cpus(capture, first));
    }
}

static void tally(struct sprof_capture *capture, struct sprof_cpu_use charged, size_t most_reads)
{
    sprof_counters_read(&capture->counters, most_reads);
    uint64_t lost = 0;
    for (size_t event = 0; event < capture->run->event_count; event++)
        lost += capture->counters.totals[event].lost;
    /* LOST records tell only of the losses that a record has followed. */
    raise_to(&capture->run->tallies[SPROF_RUN_LOST], SPROF_MAX(lost, capture->announced_lost));
    if (capture->on_cpus)
        tally_on_cpus(capture, charged);
    else
        tally_on_threads(capture, charged);
    sprof_plan_share_enabled_time(&capture->plan, capture->run);
}

void sprof_capture_refresh_tallies(struct sprof_capture *capture, bool exact)
{
    tally(capture, sprof_accounts_update(&capture->accounts), exact ? SIZE_MAX : READS_A_REFRESH);
}

void sprof_capture_tally(struct sprof_capture *capture, struct sprof_cpu_use charged)
{
    tally(capture, charged, SIZE_MAX);
    if (capture->stepper)
        sprof_stepper_settle(capture->stepper);
}
