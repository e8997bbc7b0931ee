#include "summary/coverage.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#include "analysis/counts.h"
#include "analysis/sampling.h"
#include "support/clock.h"

/* What is known only for the whole run is shared among the events by their samples. */
static double lost_samples(const struct sprof_recording *recording,
                           const struct sprof_event_sum *event)
{
    const struct sprof_tally *tallies = recording->run.tallies;
    double delivered = (double)sprof_kernel_samples(recording);
    double share = delivered > 0 ? (double)event->sampled.samples / delivered : 1;
    return share * (double)tallies[SPROF_RUN_DROPPED].value +
           (event->lost.known ? (double)event->lost.value
                              : share * (double)tallies[SPROF_RUN_LOST].value);
}

/* Modifiers are the letters that end a name, after a colon or a slash. */
static bool is_typed_user_only(const char *name)
{
    size_t start = strlen(name);
    while (start > 0 && strchr("ukhpPGH", name[start - 1]))
        start--;
    return start > 0 && strchr(":/", name[start - 1]) && strchr(name + start, 'u');
}

/* Turns the most that each cause can explain into its part of what was not sampled. */
static void share_out_gap(struct sprof_coverage *coverage)
{
    double left_ns = coverage->cpu_ns - coverage->sampled_ns;
    for (enum sprof_gap gap = 0; gap < SPROF_GAP_UNEXPLAINED; gap++) {
        coverage->gap_ns[gap] = fmin(coverage->gap_ns[gap], left_ns);
        left_ns -= coverage->gap_ns[gap];
    }
    coverage->gap_ns[SPROF_GAP_UNEXPLAINED] = left_ns;
}

static struct sprof_coverage cover_event(const struct sprof_recording *recording,
                                         const struct sprof_event *first,
                                         const struct sprof_event_sum *event)
{
    const struct sprof_tally *tallies = recording->run.tallies;
    struct sprof_coverage coverage = {.cpu_ns = (double)tallies[SPROF_RUN_CPU_NS].value,
                                      .samples = event->sampled.samples};
    double *gap_ns = coverage.gap_ns;
    double user_ns = (double)tallies[SPROF_RUN_USER_NS].value;
    double kernel_ns = (double)tallies[SPROF_RUN_KERNEL_NS].value;
    double scale = user_ns + kernel_ns > 0 ? coverage.cpu_ns / (user_ns + kernel_ns) : 0;
    gap_ns[SPROF_GAP_KERNEL] = event->flags & SPROF_EVENT_NO_KERNEL ? kernel_ns * scale : 0;
    gap_ns[SPROF_GAP_USER] = event->flags & SPROF_EVENT_NO_USER ? user_ns * scale : 0;
    coverage.kernel_was_forbidden =
        gap_ns[SPROF_GAP_KERNEL] > 0 && !is_typed_user_only(first->name);
    double allowed_ns =
        fmax(0, coverage.cpu_ns - gap_ns[SPROF_GAP_KERNEL] - gap_ns[SPROF_GAP_USER]);

    coverage.sampled_ns = (double)event->sampled.count;
    if (event->unit != SPROF_UNIT_CPU_NS) {
        /* Cycles become time by the share of the counter's reading that the samples stand for. */
        double on_counter = event->active_ns > 0 ? fmin(1, event->active_ns / coverage.cpu_ns) : 1;
        coverage.sampled_ns *= allowed_ns * on_counter / event->counted;
    }
    /* At a frequency the periods vary, and those that were kept can add up to the whole count. */
    double samples = (double)coverage.samples;
    double lost = lost_samples(recording, event);
    coverage.sampled_ns =
        fmin(coverage.sampled_ns, coverage.cpu_ns * (lost > 0 ? samples / (samples + lost) : 1));

    double period_ns = samples > 0 ? coverage.sampled_ns / samples : (double)sprof_period_ns(first);
    coverage.burst_variance = recording->burst_squares * period_ns * period_ns;
    gap_ns[SPROF_GAP_UNFOLLOWED] = (double)tallies[SPROF_RUN_UNFOLLOWED_NS].value;
    gap_ns[SPROF_GAP_LOST] = lost * period_ns;
    if (sprof_is_multiplexed(event))
        gap_ns[SPROF_GAP_MULTIPLEXED] = allowed_ns * (1 - event->running_ns / event->enabled_ns);
    gap_ns[SPROF_GAP_THROTTLED] = event->throttled_ns;
    gap_ns[SPROF_GAP_PART_PERIODS] = (double)tallies[SPROF_RUN_PART_PERIODS_NS].value;
    share_out_gap(&coverage);
    return coverage;
}

struct sprof_coverage sprof_measure_event_coverage(const struct sprof_recording *recording,
                                                   const char *name)
{
    bool ran = recording->run.tallies[SPROF_RUN_CPU_NS].value > 0;
    for (size_t i = 0; ran && i < recording->events.count; i++) {
        if (recording->events.items[i].profile_event == SPROF_NO_ID ||
            (name && strcasecmp(name, recording->run.events[i].name) != 0))
            continue;
        struct sprof_event_sum event = sprof_sum_event(recording, recording->run.events[i].name);
        if (event.unit == SPROF_UNIT_CPU_NS ||
            (event.unit == SPROF_UNIT_CYCLES && event.counted > 0))
            return cover_event(recording, &recording->run.events[i], &event);
    }
    return (struct sprof_coverage){0};
}

struct sprof_coverage sprof_measure_coverage(const struct sprof_profile *profile)
{
    struct sprof_coverage all = {0};
    for (size_t i = 0; i < profile->recordings.count; i++) {
        struct sprof_coverage one =
            sprof_measure_event_coverage(&profile->recordings.items[i], NULL);
        all.cpu_ns += one.cpu_ns;
        all.sampled_ns += one.sampled_ns;
        for (enum sprof_gap gap = 0; gap < SPROF_GAP_COUNT; gap++)
            all.gap_ns[gap] += one.gap_ns[gap];
        all.burst_variance += one.burst_variance;
        all.samples += one.samples;
        all.kernel_was_forbidden |= one.kernel_was_forbidden;
    }
    return all;
}

static int compare_spans(const void *left, const void *right)
{
    return SPROF_COMPARE(((const struct sprof_recorded_span *)left)->start_ns,
                         ((const struct sprof_recorded_span *)right)->start_ns);
}

bool sprof_list_spans(const struct sprof_profile *profile, sprof_recorded_spans *spans)
{
    for (size_t i = 0; i < profile->recordings.count; i++) {
        const struct sprof_recording *recording = &profile->recordings.items[i];
        struct sprof_recorded_span span = {recording->start_ns.value, recording->end_ns.value};
        if (span.end_ns > span.start_ns && !sprof_vec_push(spans, span))
            return false;
    }
    sprof_vec_sort(spans, compare_spans);
    size_t kept = 0;
    for (size_t i = 0; i < spans->count; i++) {
        struct sprof_recorded_span next = spans->items[i];
        if (kept > 0 && next.start_ns <= spans->items[kept - 1].end_ns)
            spans->items[kept - 1].end_ns = SPROF_MAX(spans->items[kept - 1].end_ns, next.end_ns);
        else
            spans->items[kept++] = next;
    }
    spans->count = kept;
    return true;
}
