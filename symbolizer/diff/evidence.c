#include "diff/evidence.h"

#include <math.h>

#include "analysis/counts.h"
#include "summary/coverage.h"
#include "support/clock.h"

/* The kernel splits CPU time between the modes by its ticks, which are at most this long. */
static const double TICK_NS = 10 * SPROF_NS_PER_MS;

/* In the unit of the event's unscaled samples. A mode that the user left out is no part of it. */
static struct sprof_estimate measure_whole(const struct sprof_event_sum *event,
                                           const struct sprof_coverage *coverage)
{
    if (event->unit == SPROF_UNIT_COUNT)
        return (struct sprof_estimate){event->counted > 0 ? event->counted : NAN, 0};
    if (event->unit == SPROF_UNIT_WALL_NS || coverage->sampled_ns <= 0)
        return (struct sprof_estimate){NAN, 0};
    double left_out_ns = coverage->gap_ns[SPROF_GAP_USER] +
                         (coverage->kernel_was_forbidden ? 0 : coverage->gap_ns[SPROF_GAP_KERNEL]);
    double wanted_ns = coverage->cpu_ns - left_out_ns;
    double per_ns =
        event->unit == SPROF_UNIT_CPU_NS ? 1 : (double)event->sampled.count / coverage->sampled_ns;
    double split_variance = TICK_NS * left_out_ns * wanted_ns / coverage->cpu_ns;
    return (struct sprof_estimate){wanted_ns * per_ns, split_variance * per_ns * per_ns};
}

static void measure_unsampled(struct sprof_evidence *evidence, const struct sprof_profile *profile)
{
    const struct sprof_recording *recording = &profile->recordings.items[0];
    const char *name = profile->events.items[profile->lead_event].name;
    struct sprof_event_sum event = sprof_sum_event(recording, name);
    struct sprof_coverage coverage = sprof_measure_event_coverage(recording, name);
    evidence->kernel_was_forbidden = coverage.kernel_was_forbidden;

    double scale = sprof_event_scale(&event);
    double sampled = (double)event.sampled.count * scale;
    double weight = sampled / fmax((double)event.sampled.samples, 1);
    struct sprof_estimate whole = measure_whole(&event, &coverage);
    /* CPU time goes on while an event is off its counter, whereas a count does not. */
    whole.cost *= event.unit == SPROF_UNIT_COUNT ? scale : 1;
    evidence->measures[SPROF_MEASURE_UNSAMPLED] = (struct sprof_estimate){
        whole.cost - sampled, whole.variance + event.sampled.variance * scale * scale +
                                  recording->burst_squares * weight * weight};
    /* It is exact, but two runs never are alike. Steady samples of it would be this sure. */
    whole.variance += whole.cost * weight;
    evidence->measures[SPROF_MEASURE_WHOLE] = whole;
}

struct sprof_evidence sprof_evidence_of(const struct sprof_profile *profile,
                                        const struct sprof_summary *summary, const char *path,
                                        enum sprof_side side)
{
    const struct sprof_profile_event *event = &profile->events.items[profile->lead_event];
    double lost = (double)summary->lost.value;
    double cut_share = 1 - summary->stacks_complete;
    struct sprof_evidence evidence = {
        .path = path,
        .side = side,
        .ending = summary->ending,
        .is_partial = profile->recordings.items[0].run.is_partial,
        .is_filtered = profile->input->time ||
                       summary->recorded_samples > summary->kept_samples + profile->idle.samples,
        .has_samples = event->kept.count > 0,
        .lost_share = lost / fmax(lost + (double)summary->recorded_samples, 1),
        .duration_s = summary->duration_s,
        .cpu_time_s = summary->cpu_time_s,
        .cpu_time_covered = summary->cpu_time_covered,
        .stacks_complete = summary->stacks_complete,
        .measures[SPROF_MEASURE_CUT] = {cut_share * (double)event->kept.count,
                                        cut_share * event->burst_variance}};
    measure_unsampled(&evidence, profile);
    return evidence;
}

struct sprof_side_summary sprof_summarize_side(const sprof_evidence_list *runs,
                                               enum sprof_side side)
{
    struct sprof_side_summary all = {0};
    double count = 0;
    for (size_t i = 0; i < runs->count; i++) {
        const struct sprof_evidence *run = &runs->items[i];
        if (run->side != side)
            continue;
        count++;
        all.duration_s += run->duration_s;
        all.cpu_time_s += run->cpu_time_s;
        all.cpu_time_covered += run->cpu_time_covered;
        all.stacks_complete += run->stacks_complete;
        sprof_ending_add(&all.ending, &run->ending);
    }
    all.duration_s /= count;
    all.cpu_time_s /= count;
    all.cpu_time_covered /= count;
    all.stacks_complete /= count;
    return all;
}
