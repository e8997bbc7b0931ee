#include "analysis/coverage.h"

#include <math.h>
#include <string.h>

#include "analysis/counts.h"
#include "sprof/recorder.h"
#include "support/clock.h"

struct span {
    uint64_t start_ns;
    uint64_t end_ns;
};

static double delivered_share(const struct sprof_recording *recording)
{
    const struct sprof_tally *tallies = recording->run.tallies;
    double lost = (double)(tallies[SPROF_RUN_LOST].value + tallies[SPROF_RUN_DROPPED].value);
    double delivered = 0;
    for (size_t i = 0; i < recording->events.count; i++)
        delivered += (double)recording->events.items[i].sampled.samples;
    return lost > 0 ? delivered / (delivered + lost) : 1;
}

/* Modifiers are the letters that end a name, after a colon or a slash. */
static bool is_typed_user_only(const char *name)
{
    size_t start = strlen(name);
    while (start > 0 && strchr("ukhpPGH", name[start - 1]))
        start--;
    return start > 0 && strchr(":/", name[start - 1]) && strchr(name + start, 'u');
}

static struct sprof_coverage cover_event(const struct sprof_recording *recording, const char *name,
                                         const struct sprof_event_sum *event)
{
    const struct sprof_run *run = &recording->run;
    struct sprof_coverage coverage = {.cpu_ns = (double)run->tallies[SPROF_RUN_CPU_NS].value,
                                      .samples = event->sampled.samples};
    double user_ns = (double)run->tallies[SPROF_RUN_USER_NS].value;
    double kernel_ns = (double)run->tallies[SPROF_RUN_KERNEL_NS].value;
    double scale = user_ns + kernel_ns > 0 ? coverage.cpu_ns / (user_ns + kernel_ns) : 0;
    coverage.excluded_kernel_ns = event->flags & SPROF_EVENT_NO_KERNEL ? kernel_ns * scale : 0;
    coverage.excluded_user_ns = event->flags & SPROF_EVENT_NO_USER ? user_ns * scale : 0;

    const char *scope = sprof_run_property(run, SPROF_PROPERTY_SCOPE);
    coverage.follows_threads = !scope || strcmp(scope, "cpu") != 0;
    coverage.kernel_was_forbidden = coverage.excluded_kernel_ns > 0 && !is_typed_user_only(name);

    coverage.sampled_ns = (double)event->sampled.count;
    if (event->unit != SPROF_UNIT_CPU_NS) {
        /* Cycles become time by the share of the counter's reading that the samples stand for. */
        double allowed_ns =
            coverage.cpu_ns - coverage.excluded_kernel_ns - coverage.excluded_user_ns;
        double on_counter = event->active_ns > 0 ? fmin(1, event->active_ns / coverage.cpu_ns) : 1;
        coverage.sampled_ns *= allowed_ns * on_counter / event->counted;
    }
    /* At a frequency the periods vary, and those that were kept can add up to the whole count. */
    coverage.sampled_ns = fmin(coverage.sampled_ns, coverage.cpu_ns * delivered_share(recording));
    return coverage;
}

static struct sprof_coverage cover_recording(const struct sprof_recording *recording)
{
    bool ran = recording->run.tallies[SPROF_RUN_CPU_NS].value > 0;
    for (size_t i = 0; ran && i < recording->events.count; i++) {
        if (recording->events.items[i].profile_event == SPROF_NO_ID)
            continue;
        struct sprof_event_sum event = sprof_sum_event(recording, recording->run.events[i].name);
        if (event.unit == SPROF_UNIT_CPU_NS ||
            (event.unit == SPROF_UNIT_CYCLES && event.counted > 0))
            return cover_event(recording, recording->run.events[i].name, &event);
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
        all.follows_threads |= one.follows_threads;
        all.kernel_was_forbidden |= one.kernel_was_forbidden;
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
