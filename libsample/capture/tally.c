#include "capture/capture.h"

enum {
    /* A read takes a microsecond or so. */
    READS_A_REFRESH = 512
};

/* Estimates can fall a little from one update to the next. */
static void raise_to(struct sprof_tally *tally, uint64_t value)
{
    sprof_tally_set(tally, SPROF_MAX(tally->value, value));
}

static uint64_t scale(uint64_t value, uint64_t numerator, uint64_t denominator)
{
    return (uint64_t)((double)value * ((double)numerator / (double)denominator));
}

/* Where events overlapped, the counters saw the same work twice. The duplicate samples say how
 * much of it. */
static void discount(struct sprof_event_totals *totals, uint64_t seen, uint64_t surplus)
{
    if (surplus == 0)
        return;
    totals->counted = scale(totals->counted, seen - surplus, seen);
    totals->enabled_ns = scale(totals->enabled_ns, seen - surplus, seen);
    totals->running_ns = scale(totals->running_ns, seen - surplus, seen);
}

/* An event's enabled time is the CPU time of exactly the tasks and the span that were sampled.
 * The scheduler's accounts are coarser, but know the mode. */
static void tally_cpu_time(struct sprof_capture *capture, struct sprof_cpu_use charged)
{
    struct sprof_tally *tallies = capture->run->tallies;
    struct sprof_tally enabled = capture->run->events[0].tallies[SPROF_EVENT_ENABLED_NS];
    if (!enabled.known)
        return;
    uint64_t charged_ns = charged.user_ns + charged.kernel_ns;
    /* A set-user-ID program sheds its events, and must not look fully covered. An attached
     * process's accounts may take in children from before the recording, so they prove nothing. */
    uint64_t cpu_ns = capture->launch ? SPROF_MAX(enabled.value, charged_ns) : enabled.value;
    raise_to(&tallies[SPROF_RUN_CPU_NS], cpu_ns);
    if (charged_ns == 0)
        return;
    uint64_t kernel_ns = SPROF_MIN(cpu_ns, scale(cpu_ns, charged.kernel_ns, charged_ns));
    raise_to(&tallies[SPROF_RUN_KERNEL_NS], kernel_ns);
    raise_to(&tallies[SPROF_RUN_USER_NS], cpu_ns - kernel_ns);
}

static void tally(struct sprof_capture *capture, struct sprof_cpu_use charged, size_t most_reads)
{
    sprof_counters_read(&capture->counters, most_reads);
    struct sprof_run *run = capture->run;
    uint64_t lost = 0;
    for (uint32_t event = 0; event < run->event_count; event++) {
        struct sprof_event_totals totals = capture->counters.totals[event];
        /* Software events never wait for a counter. */
        if (totals.enabled_ns < totals.running_ns || run->events[event].type == PERF_TYPE_SOFTWARE)
            totals.enabled_ns = totals.running_ns;
        uint32_t witness = run->events[event].flags & SPROF_EVENT_COUNT_ONLY ? 0 : event;
        discount(&totals, capture->overlap.seen[witness], capture->overlap.surplus[witness]);
        struct sprof_tally *tallies = run->events[event].tallies;
        raise_to(&tallies[SPROF_EVENT_COUNTED], totals.counted);
        raise_to(&tallies[SPROF_EVENT_ENABLED_NS], totals.enabled_ns);
        raise_to(&tallies[SPROF_EVENT_RUNNING_NS], totals.running_ns);
        lost += totals.lost;
    }
    /* The counters know every loss; LOST records have told of those that a record followed. */
    if (lost > run->tallies[SPROF_RUN_LOST].value)
        sprof_tally_set(&run->tallies[SPROF_RUN_LOST], lost);
    tally_cpu_time(capture, charged);
    sprof_plan_share_enabled_time(&capture->plan, run);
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
