#include "analysis/counts.h"

#include <linux/perf_event.h>
#include <math.h>
#include <strings.h>

#include "support/clock.h"

#define MODES (SPROF_EVENT_NO_KERNEL | SPROF_EVENT_NO_USER)

/* Counters start and stop a little apart, which is not multiplexing. */
static const double USUAL_SHORTFALL = 0.01;
/* A throttle's length is an upper bound, and must not blow a count up without limit. */
static const double MOST_THROTTLED = 0.9;
/* Events that were enabled for times this far apart saw different work. */
static const double MOST_MISMATCH = 0.05;
/* The scheduler splits time between the modes by its ticks, and fewer than ten say little. */
static const double LEAST_MODE_NS = 100 * SPROF_NS_PER_MS;

struct sprof_event_sum sprof_sum_event(const struct sprof_recording *recording, const char *name)
{
    struct sprof_event_sum sum = {0};
    for (size_t i = 0; i < recording->events.count; i++) {
        const struct sprof_event *event = &recording->run.events[i];
        if (strcasecmp(event->name, name) != 0)
            continue;
        const struct sprof_tally *tallies = event->tallies;
        sum.flags |= event->flags;
        sum.unit = sprof_event_unit(event);
        sprof_costs_add(&sum.sampled, &recording->events.items[i].sampled, 1);
        sum.counted += (double)tallies[SPROF_EVENT_COUNTED].value;
        sum.throttles += tallies[SPROF_EVENT_THROTTLES].value;
        if (tallies[SPROF_EVENT_LOST].known)
            sprof_tally_add(&sum.lost, tallies[SPROF_EVENT_LOST].value);
        sum.throttled_ns += (double)tallies[SPROF_EVENT_THROTTLED_NS].value;
        if (!tallies[SPROF_EVENT_RUNNING_NS].known)
            continue;
        /* Each core type's event is enabled all the time, and runs for its part of it. */
        sum.enabled_ns = fmax(sum.enabled_ns, (double)tallies[SPROF_EVENT_ENABLED_NS].value);
        sum.running_ns += (double)tallies[SPROF_EVENT_RUNNING_NS].value;
    }
    sum.enabled_ns = fmax(sum.enabled_ns, sum.running_ns);
    sum.active_ns = sum.running_ns - fmin(sum.throttled_ns, sum.running_ns * MOST_THROTTLED);
    return sum;
}

struct sprof_event_sum sprof_measure_event(const struct sprof_profile *profile, const char *name)
{
    struct sprof_event_sum all = {0};
    for (size_t i = 0; i < profile->recordings.count; i++) {
        struct sprof_event_sum one = sprof_sum_event(&profile->recordings.items[i], name);
        all.flags |= one.flags;
        if (one.unit != SPROF_UNIT_COUNT)
            all.unit = one.unit;
        sprof_costs_add(&all.sampled, &one.sampled, 1);
        all.counted += one.counted;
        all.enabled_ns += one.enabled_ns;
        all.running_ns += one.running_ns;
        all.active_ns += one.active_ns;
        all.throttled_ns += one.throttled_ns;
        if (one.lost.known)
            sprof_tally_add(&all.lost, one.lost.value);
        all.throttles += one.throttles;
    }
    return all;
}

bool sprof_is_multiplexed(const struct sprof_event_sum *sum)
{
    return sum->running_ns < sum->enabled_ns * (1 - USUAL_SHORTFALL);
}

double sprof_event_scale(const struct sprof_event_sum *sum)
{
    if (sum->active_ns <= 0)
        return 1;
    return (sprof_is_multiplexed(sum) ? sum->enabled_ns : sum->running_ns) / sum->active_ns;
}

/* Cells do not know their recording, so each recording's scale counts by its weight. */
double sprof_mean_scale(const struct sprof_profile *profile, const char *name)
{
    double sampled = 0;
    double scaled = 0;
    for (size_t i = 0; i < profile->recordings.count; i++) {
        struct sprof_event_sum sum = sprof_sum_event(&profile->recordings.items[i], name);
        sampled += (double)sum.sampled.count;
        scaled += (double)sum.sampled.count * sprof_event_scale(&sum);
    }
    return sampled > 0 ? scaled / sampled : 1;
}

void sprof_scale_cost(struct sprof_cost *cost, double scale)
{
    if (scale <= 1)
        return;
    cost->count = (uint64_t)fmin(round((double)cost->count * scale), 0x1p63);
    cost->variance *= scale * scale;
}

void sprof_scale_cells(struct sprof_profile *profile)
{
    double scales[SPROF_MAX_EVENTS];
    for (size_t i = 0; i < profile->events.count; i++)
        scales[i] = sprof_mean_scale(profile, profile->events.items[i].name);
    for (size_t i = 0; i < profile->cells.count; i++) {
        struct sprof_cell_cost *cell = &profile->cells.items[i];
        sprof_scale_cost(&cell->cost, scales[cell->cell.event]);
    }
    for (size_t i = 0; i < profile->bursts.samples.count; i++) {
        struct sprof_burst_sample *sample = &profile->bursts.samples.items[i];
        sample->weight *= (float)fmax(1, scales[sample->cell.event]);
    }
}

static bool counts_instructions(const struct sprof_event *event)
{
    return event->type == PERF_TYPE_HARDWARE &&
           (event->config & PERF_HW_EVENT_MASK) == PERF_COUNT_HW_INSTRUCTIONS;
}

/* The first count of cycles that is known; or one whose `counted` is 0. */
static struct sprof_event_sum cycles_of(const struct sprof_recording *recording)
{
    for (size_t i = 0; i < recording->events.count; i++) {
        if (sprof_event_unit(&recording->run.events[i]) != SPROF_UNIT_CYCLES)
            continue;
        struct sprof_event_sum sum = sprof_sum_event(recording, recording->run.events[i].name);
        if (sum.counted > 0 && sum.active_ns > 0)
            return sum;
    }
    return (struct sprof_event_sum){0};
}

/* The scaled instructions of the same work as `cycles`, or 0. */
static double instructions_beside(const struct sprof_recording *recording,
                                  const struct sprof_event_sum *cycles)
{
    for (size_t i = 0; i < recording->events.count; i++) {
        if (!counts_instructions(&recording->run.events[i]))
            continue;
        struct sprof_event_sum sum = sprof_sum_event(recording, recording->run.events[i].name);
        if (sum.active_ns > 0 && (sum.flags & MODES) == (cycles->flags & MODES) &&
            fabs(sum.enabled_ns - cycles->enabled_ns) <= cycles->enabled_ns * MOST_MISMATCH)
            return sum.counted * sprof_event_scale(&sum);
    }
    return 0;
}

double sprof_measure_ipc(const struct sprof_profile *profile)
{
    double all_cycles = 0;
    double all_instructions = 0;
    for (size_t i = 0; i < profile->recordings.count; i++) {
        struct sprof_event_sum cycles = cycles_of(&profile->recordings.items[i]);
        double instructions = instructions_beside(&profile->recordings.items[i], &cycles);
        all_instructions += instructions;
        all_cycles += instructions > 0 ? cycles.counted * sprof_event_scale(&cycles) : 0;
    }
    return all_cycles > 0 ? all_instructions / all_cycles : NAN;
}

double sprof_counted_time_ns(const struct sprof_run *run, const struct sprof_event_sum *sum)
{
    if (!(sum->flags & MODES))
        return sum->enabled_ns;
    double user_ns = (double)run->tallies[SPROF_RUN_USER_NS].value;
    double kernel_ns = (double)run->tallies[SPROF_RUN_KERNEL_NS].value;
    double mode_ns = sum->flags & SPROF_EVENT_NO_KERNEL ? user_ns : kernel_ns;
    return mode_ns >= LEAST_MODE_NS ? sum->enabled_ns * mode_ns / (user_ns + kernel_ns) : 0;
}

double sprof_measure_ghz(const struct sprof_profile *profile)
{
    double all_cycles = 0;
    double all_ns = 0;
    for (size_t i = 0; i < profile->recordings.count; i++) {
        struct sprof_event_sum cycles = cycles_of(&profile->recordings.items[i]);
        double ns = sprof_counted_time_ns(&profile->recordings.items[i].run, &cycles);
        all_ns += ns;
        all_cycles += ns > 0 ? cycles.counted * sprof_event_scale(&cycles) : 0;
    }
    return all_ns > 0 ? all_cycles / all_ns : NAN;
}
