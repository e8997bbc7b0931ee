#include "analysis/coverage.h"

#include <math.h>

#include "support/clock.h"

/* One recording's events of one name, as on the core types of a hybrid CPU. */
struct event_sum {
    uint32_t flags;
    struct sprof_cost sampled;
    double counted;
    struct sprof_event_times times;
};

struct span {
    uint64_t start_ns;
    uint64_t end_ns;
};

static struct event_sum sum_event(const struct sprof_recording *recording, uint32_t profile_event)
{
    struct event_sum sum = {0};
    for (size_t i = 0; i < recording->events.count; i++) {
        if (recording->events.items[i].profile_event != profile_event)
            continue;
        const struct sprof_tally *tallies = recording->run.events[i].tallies;
        sum.flags |= recording->run.events[i].flags;
        sprof_costs_add(&sum.sampled, &recording->events.items[i].sampled, 1);
        sum.counted += (double)tallies[SPROF_EVENT_COUNTED].value;
        sum.times.throttles += tallies[SPROF_EVENT_THROTTLES].value;
        sum.times.throttled_ns += (double)tallies[SPROF_EVENT_THROTTLED_NS].value;
        if (!tallies[SPROF_EVENT_RUNNING_NS].known)
            continue;
        /* Each core type's event is enabled all the time, and runs for its part of it. */
        sum.times.enabled_ns =
            fmax(sum.times.enabled_ns, (double)tallies[SPROF_EVENT_ENABLED_NS].value);
        sum.times.running_ns += (double)tallies[SPROF_EVENT_RUNNING_NS].value;
    }
    return sum;
}

struct sprof_event_times sprof_measure_event(const struct sprof_profile *profile, uint32_t event)
{
    struct sprof_event_times all = {0};
    for (size_t i = 0; i < profile->recordings.count; i++) {
        struct sprof_event_times times = sum_event(&profile->recordings.items[i], event).times;
        all.enabled_ns += times.enabled_ns;
        all.running_ns += times.running_ns;
        all.throttles += times.throttles;
        all.throttled_ns += times.throttled_ns;
    }
    return all;
}

static struct sprof_coverage cover_event(const struct sprof_run *run, const struct event_sum *event)
{
    struct sprof_coverage coverage = {.cpu_ns = (double)run->tallies[SPROF_RUN_CPU_NS].value,
                                      .samples = event->sampled.samples};
    double user_ns = (double)run->tallies[SPROF_RUN_USER_NS].value;
    double kernel_ns = (double)run->tallies[SPROF_RUN_KERNEL_NS].value;
    double scale = user_ns + kernel_ns > 0 ? coverage.cpu_ns / (user_ns + kernel_ns) : 0;
    coverage.excluded_kernel_ns = event->flags & SPROF_EVENT_NO_KERNEL ? kernel_ns * scale : 0;
    coverage.excluded_user_ns = event->flags & SPROF_EVENT_NO_USER ? user_ns * scale : 0;

    coverage.sampled_ns = (double)event->sampled.count;
    if (!(event->flags & SPROF_EVENT_IS_CLOCK)) {
        /* Cycles become time by the share of the counter's reading that the samples stand for. */
        double allowed_ns =
            coverage.cpu_ns - coverage.excluded_kernel_ns - coverage.excluded_user_ns;
        double on_counter =
            event->times.running_ns > 0 ? fmin(1, event->times.running_ns / coverage.cpu_ns) : 1;
        coverage.sampled_ns *= allowed_ns * on_counter / event->counted;
    }
    coverage.sampled_ns = fmin(coverage.sampled_ns, coverage.cpu_ns);
    return coverage;
}

static struct sprof_coverage cover_recording(const struct sprof_recording *recording)
{
    bool ran = recording->run.tallies[SPROF_RUN_CPU_NS].value > 0;
    for (size_t i = 0; ran && i < recording->events.count; i++) {
        uint32_t profile_event = recording->events.items[i].profile_event;
        if (profile_event == SPROF_NO_ID)
            continue;
        struct event_sum event = sum_event(recording, profile_event);
        if (event.flags & SPROF_EVENT_IS_CLOCK ||
            (event.flags & SPROF_EVENT_IS_CYCLES && event.counted > 0))
            return cover_event(&recording->run, &event);
    }
    return (struct sprof_coverage){0};
}

struct sprof_coverage sprof_measure_coverage(const struct sprof_profile *profile)
{
    struct sprof_coverage all = {0};
    for (size_t i = 0; i < profile->recordings.count; i++) {
        struct sprof_coverage one = cover_recording(&profile->recordings.items[i]);
        all.cpu_ns += one.cpu_ns;
        all.sampled_ns += one.sampled_ns;
        all.excluded_kernel_ns += one.excluded_kernel_ns;
        all.excluded_user_ns += one.excluded_user_ns;
        all.samples += one.samples;
    }
    return all;
}

static int compare_spans(const void *left, const void *right)
{
    return SPROF_COMPARE(((const struct span *)left)->start_ns,
                         ((const struct span *)right)->start_ns);
}

double sprof_measure_duration_s(const struct sprof_profile *profile, bool *failed)
{
    SPROF_VEC(struct span) spans = {0};
    for (size_t i = 0; i < profile->recordings.count; i++) {
        const struct sprof_recording *recording = &profile->recordings.items[i];
        struct span span = {recording->start_ns.value, recording->end_ns.value};
        if (span.end_ns > span.start_ns && !sprof_vec_push(&spans, span))
            *failed = true;
    }
    sprof_vec_sort(&spans, compare_spans);
    uint64_t duration_ns = 0;
    uint64_t reached_ns = 0;
    for (size_t i = 0; i < spans.count; i++) {
        uint64_t from_ns = SPROF_MAX(reached_ns, spans.items[i].start_ns);
        reached_ns = SPROF_MAX(reached_ns, spans.items[i].end_ns);
        duration_ns += reached_ns - from_ns;
    }
    sprof_vec_free(&spans);
    return duration_ns > 0 ? (double)duration_ns / SPROF_NS_PER_S : NAN;
}
