#include "load/burst_finder.h"

#include "analysis/sampling.h"
#include "support/clock.h"

enum {
    BURST_PERIODS = 3,
    /* For bursts that follow each other so closely that they run together. */
    MAX_STRETCH_PERIODS = 8,
    USUAL_PERIOD_NS = SPROF_NS_PER_MS
};

struct sprof_burst_finder sprof_burst_finder_of(struct sprof_bursts *bursts,
                                                struct sprof_recording *recording)
{
    return (struct sprof_burst_finder){
        .bursts = bursts, .recording = recording, .earlier_bursts = bursts->count};
}

/* The tallies may tell of bursts only after their samples, so the scope decides whether to look. */
static void start(struct sprof_burst_finder *finder)
{
    const struct sprof_run *run = &finder->recording->run;
    finder->has_started = true;
    const struct sprof_event *main_event = sprof_run_main_event(run);
    if (!main_event || sprof_scope_of(run) != SPROF_SAMPLED_ON_THREADS)
        return;
    finder->main_event = finder->recording->events.items[main_event - run->events].profile_event;
    uint64_t period_ns = sprof_period_ns(main_event);
    finder->period_ns = period_ns > 0 ? period_ns : USUAL_PERIOD_NS;
}

static bool end_stretch(struct sprof_burst_finder *finder)
{
    /* Among many threads, or brief ones, a burst need not meet any of them twice. */
    bool is_burst = finder->has_close_samples ||
                    finder->found_samples < sprof_burst_samples(&finder->recording->run).value;
    if (is_burst) {
        finder->found_samples += finder->all_samples;
        finder->recording->burst_squares +=
            (double)finder->main_samples * (double)finder->main_samples;
    }
    bool ok = !is_burst || finder->kept.count == 0 ||
              sprof_bursts_add(finder->bursts, finder->kept.items, finder->kept.count);
    finder->kept.count = finder->main_samples = finder->all_samples = finder->length_ns = 0;
    finder->has_close_samples = false;
    return ok;
}

/* A steady timer's samples are a period apart, give or take the delay of an interrupt. */
static bool follows_closely(struct sprof_burst_finder *finder, const struct sprof_sample *sample)
{
    uint64_t *last_ns = &finder->thread_time_ns.items[sample->thread];
    bool is_close = sample->time_ns - *last_ns < finder->period_ns / 2;
    *last_ns = sample->time_ns;
    return is_close;
}

static bool enter_stretch(struct sprof_burst_finder *finder, uint64_t time_ns, bool is_close)
{
    if (time_ns - finder->start_ns >= finder->length_ns ||
        finder->kept.count == SPROF_MAX_BURST_SAMPLES / 2) {
        if (!end_stretch(finder))
            return false;
        finder->start_ns = time_ns;
        finder->length_ns = BURST_PERIODS * finder->period_ns;
    }
    uint64_t reach_ns = time_ns - finder->start_ns + finder->period_ns / 2;
    if (is_close && reach_ns <= MAX_STRETCH_PERIODS * finder->period_ns)
        finder->length_ns = SPROF_MAX(finder->length_ns, reach_ns);
    finder->has_close_samples |= is_close;
    return true;
}

bool sprof_burst_finder_take(struct sprof_burst_finder *finder, const struct sprof_sample *sample,
                             const struct sprof_cell *cell)
{
    if (!finder->has_started)
        start(finder);
    if (finder->period_ns == 0)
        return true;
    if (sample->thread >= finder->thread_time_ns.count &&
        !sprof_vec_resize(&finder->thread_time_ns, (size_t)sample->thread + 1))
        return false;
    const struct sprof_recording *recording = finder->recording;
    bool is_main = recording->events.items[sample->event].profile_event == finder->main_event;
    bool is_close = is_main && follows_closely(finder, sample);
    finder->expects_bursts |=
        is_close ||
        recording->run.events[sample->event].tallies[SPROF_EVENT_BURST_SAMPLES].value > 0;
    if (!finder->expects_bursts)
        return true;
    if (!enter_stretch(finder, sample->time_ns, is_close))
        return false;
    finder->all_samples +=
        sprof_event_unit(&recording->run.events[sample->event]) != SPROF_UNIT_WALL_NS;
    finder->main_samples += is_main;
    return !cell || sprof_vec_push(&finder->kept,
                                   (struct sprof_burst_sample){.cell = *cell,
                                                               .weight = (float)sample->weight});
}

bool sprof_burst_finder_finish(struct sprof_burst_finder *finder)
{
    bool ok = end_stretch(finder);
    /* Samples also come close together while the kernel tunes a period to a frequency. */
    if (sprof_burst_samples(&finder->recording->run).value == 0) {
        sprof_bursts_truncate(finder->bursts, finder->earlier_bursts);
        finder->recording->burst_squares = 0;
    }
    sprof_burst_finder_clear(finder);
    return ok;
}

void sprof_burst_finder_clear(struct sprof_burst_finder *finder)
{
    sprof_vec_free(&finder->thread_time_ns);
    sprof_vec_free(&finder->kept);
}
