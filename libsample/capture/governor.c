#include "capture/governor.h"

#include <math.h>

#include "event/attr.h"

#define MEMORY_NS (2 * SPROF_NS_PER_S)
/* Bursts go on for this long after the last sign of need, and twice as long each time they return.
 */
#define FIRST_HOLD_NS (100 * SPROF_NS_PER_MS)
#define LONGEST_HOLD_NS (64 * SPROF_NS_PER_S)
#define LONGEST_SETTLING_NS (4 * SPROF_NS_PER_MS) /* a usual tick of the scheduler */
#define LEAST_PATIENCE_NS (4 * SPROF_NS_PER_MS)
#define STEADY_PATIENCE_NS (100 * SPROF_NS_PER_MS)

/* A task's last half period goes unsampled, so this many samples a task lose 1% of the time. */
static const double SAMPLES_AN_EXIT = 50;
static const double NOTABLE_EXITS = 1.5;
static const double NOTABLE_CUTS = 0.005;

enum {
    /* Where a stack's top is unknown, all that is readable above it gets copied. */
    LARGEST_BLIND_COPY = 256 << 10,
    COPY_GROWTH = 4,
    SETTLING_SLICES = 6
};

bool sprof_governor_start(struct sprof_governor *governor, struct sprof_event_set *set,
                          struct sprof_error *error)
{
    governor->set = set;
    governor->start_ns = governor->steered_ns = sprof_clock_ns(SPROF_SAMPLE_CLOCK);
    governor->blind_copy_size = set->setup.first_copy_size;
    bool has_paced = false;
    for (size_t i = 0; i < set->setup.recipes.count; i++)
        has_paced |= set->setup.recipes.items[i].gears != 0;
    if (!has_paced)
        return true;
    governor->pacer = sprof_pacer_start(&set->counters, error);
    return governor->pacer != NULL;
}

void sprof_governor_close(struct sprof_governor *governor)
{
    sprof_pacer_free(governor->pacer);
    *governor = (struct sprof_governor){0};
}

static bool is_calibrated(const struct sprof_governor *governor, const struct sprof_event *event)
{
    return event == sprof_run_main_event(governor->set->counters.run) &&
           sprof_event_unit(event) == SPROF_UNIT_CPU_NS;
}

static enum sprof_disposal check_sample(struct sprof_governor *governor,
                                        struct sprof_event_record *taken)
{
    struct sprof_record *record = &taken->record;
    struct sprof_event *event = &governor->set->counters.run->events[taken->event];
    if (taken->is_from_burst && !sprof_pacer_is_in_window(governor->pacer, record->time_ns))
        return SPROF_DISCARD;
    governor->samples++;
    sprof_switches_suggest(&governor->switches, record->tid);
    if (governor->gear & SPROF_GEAR_BURSTS && is_calibrated(governor, event))
        sprof_calibration_take(&governor->calibration, record->pid, record->sample.period);
    if (taken->is_from_burst) {
        sprof_tally_add(&event->tallies[SPROF_EVENT_BURST_SAMPLES], 1);
        record->sample.period = (uint64_t)llround((double)record->sample.period *
                                                  sprof_calibration_gain(&governor->calibration));
    }
    return SPROF_KEEP;
}

static enum sprof_disposal check(void *context, struct sprof_event_record *taken,
                                 struct sprof_error *error)
{
    (void)error;
    struct sprof_governor *governor = context;
    const struct sprof_record *record = &taken->record;
    governor->exits += record->type == PERF_RECORD_EXIT;
    governor->tasks_in_bursts +=
        record->type == PERF_RECORD_FORK && (governor->gear & SPROF_GEAR_BURSTS);
    sprof_pacer_saw_busy(governor->pacer, taken->owner, record->time_ns);
    return record->type == PERF_RECORD_SAMPLE ? check_sample(governor, taken) : SPROF_KEEP;
}

struct sprof_filter sprof_governor_filter(struct sprof_governor *governor)
{
    return (struct sprof_filter){governor, check};
}

static void enlarge_copy(struct sprof_governor *governor)
{
    const struct sprof_setup *setup = &governor->set->setup;
    governor->gear |= setup->gear_choices & SPROF_GEAR_LARGE_COPY;
    governor->cut_stacks = 0;
    if (!setup->copies_by_bpf)
        return;
    uint32_t largest = SPROF_MIN(setup->largest_copy_size, LARGEST_BLIND_COPY);
    governor->blind_copy_size = SPROF_MIN(governor->blind_copy_size * COPY_GROWTH, largest);
    sprof_bpf_limit_copies(governor->set->bpf, setup->largest_copy_size, governor->blind_copy_size);
}

static bool needs_bursts(struct sprof_governor *governor, uint64_t now_ns)
{
    const struct sprof_setup *setup = &governor->set->setup;
    double span_ns = fmin((double)(now_ns - governor->start_ns), MEMORY_NS);
    double busy_cpus = governor->samples / (double)setup->rate_hz * SPROF_NS_PER_S / span_ns;
    bool has_churn =
        governor->exits >= NOTABLE_EXITS && governor->exits * SAMPLES_AN_EXIT > governor->samples;
    if (!sprof_switches_are_many(&governor->switches, now_ns, busy_cpus) && !has_churn)
        return false;
    uint64_t slices_ns = (uint64_t)(SETTLING_SLICES * governor->switches.slice_ns);
    sprof_pacer_set_settling(governor->pacer, has_churn
                                                  ? LONGEST_SETTLING_NS
                                                  : SPROF_MIN(slices_ns, LONGEST_SETTLING_NS));
    return true;
}

static bool choose_bursts(struct sprof_governor *governor, uint64_t now_ns)
{
    const struct sprof_setup *setup = &governor->set->setup;
    bool is_able = setup->burst_factor != 0 && !sprof_pacer_is_overworked(governor->pacer);
    bool is_needed =
        (setup->burst_factor != 0 || setup->lacks_bursts) && needs_bursts(governor, now_ns);
    if (is_needed && !(governor->gear & SPROF_GEAR_BURSTS))
        governor->hold_ns =
            SPROF_MIN(SPROF_MAX(2 * governor->hold_ns, FIRST_HOLD_NS), LONGEST_HOLD_NS);
    if (is_needed)
        governor->bursts_until_ns = now_ns + governor->hold_ns +
                                    sprof_switches_interval_ns(&governor->switches, now_ns) * 2;
    governor->gear &= ~(unsigned)SPROF_GEAR_BURSTS;
    if (is_able && now_ns < governor->bursts_until_ns) {
        governor->gear |= SPROF_GEAR_BURSTS;
        governor->used_bursts = true;
    }
    return is_able || !is_needed ||
           sprof_run_note(governor->set->counters.run,
                          "the target switches or starts threads often, and has too many to sample "
                          "in bursts, so it may be slowed and short threads missed; timers on CPUs "
                          "do neither, and take " SPROF_BPF_REMEDY);
}

bool sprof_governor_steer(struct sprof_governor *governor, uint64_t now_ns,
                          struct sprof_stack_counts stacks)
{
    unsigned old_gear = governor->gear;
    governor->stacks += (double)(stacks.built - governor->stacks_seen.built);
    governor->cut_stacks += (double)(stacks.outgrew_copy - governor->stacks_seen.outgrew_copy);
    governor->stacks_seen = stacks;
    if (governor->cut_stacks > NOTABLE_CUTS * governor->stacks)
        enlarge_copy(governor);
    bool noted = !governor->pacer || choose_bursts(governor, now_ns);
    const struct sprof_event *event = sprof_run_main_event(governor->set->counters.run);
    if (!(governor->gear & SPROF_GEAR_BURSTS))
        governor->calibration = (struct sprof_calibration){0};
    else if (is_calibrated(governor, event))
        sprof_calibration_update(&governor->calibration, now_ns, event);
    if (governor->gear != old_gear)
        sprof_pacer_shift(governor->pacer, governor->gear);

    double fading = exp(-(double)(now_ns - governor->steered_ns) / MEMORY_NS);
    governor->steered_ns = now_ns;
    governor->samples *= fading;
    governor->exits *= fading;
    governor->stacks *= fading;
    governor->cut_stacks *= fading;
    return noted;
}

/* A ring that wakes the recorder does so in mid-burst, where on a busy machine it would take the
 * CPU from the target just as that is being sampled. */
static uint64_t patience_in_bursts_ns(const struct sprof_governor *governor)
{
    const struct sprof_setup *setup = &governor->set->setup;
    bool is_large = governor->gear & SPROF_GEAR_LARGE_COPY;
    uint64_t size = is_large ? setup->largest_copy_size : setup->first_copy_size;
    if (setup->copies_by_bpf || size == 0)
        return UINT64_MAX;
    return governor->set->rings.wake_up_fill * SPROF_NS_PER_S / (2 * size * setup->rate_hz);
}

uint64_t sprof_governor_patience_ns(const struct sprof_governor *governor, uint64_t now_ns)
{
    const struct sprof_setup *setup = &governor->set->setup;
    bool may_grow = setup->largest_copy_size > setup->first_copy_size;
    if (setup->gear_choices == 0 && !may_grow)
        return UINT64_MAX;
    /* However short the run turns out, only a small part of it is sampled in the wrong way. */
    uint64_t patience_ns = (now_ns - governor->start_ns) / (setup->timers_on_cpus ? 1 : 8);
    if (governor->gear & SPROF_GEAR_BURSTS)
        patience_ns = SPROF_MIN(patience_ns, patience_in_bursts_ns(governor));
    else if (setup->burst_factor != 0)
        patience_ns =
            SPROF_MIN(patience_ns, STEADY_PATIENCE_NS * SPROF_DEFAULT_FREQUENCY /
                                       SPROF_MIN(setup->rate_hz, SPROF_DEFAULT_FREQUENCY));
    return SPROF_MAX(patience_ns, LEAST_PATIENCE_NS);
}
