#include "analysis/recording.h"

void sprof_recording_clear(struct sprof_recording *recording)
{
    sprof_run_clear(&recording->run);
    sprof_vec_free(&recording->events);
}

bool sprof_has_dates(const struct sprof_run *run)
{
    return run->tallies[SPROF_RUN_START_NS].known && run->tallies[SPROF_RUN_WALL_START_NS].known;
}

uint64_t sprof_common_time(const struct sprof_run *run, uint64_t time_ns)
{
    if (!sprof_has_dates(run))
        return time_ns;
    return time_ns - run->tallies[SPROF_RUN_START_NS].value +
           run->tallies[SPROF_RUN_WALL_START_NS].value;
}

void sprof_recording_reach(struct sprof_recording *recording, uint64_t time_ns)
{
    const struct sprof_run *run = &recording->run;
    const struct sprof_tally *start = &run->tallies[SPROF_RUN_START_NS];
    if (!recording->start_ns.known)
        sprof_tally_set(&recording->start_ns,
                        sprof_common_time(run, start->known ? start->value : time_ns));
    sprof_tally_set(&recording->end_ns,
                    SPROF_MAX(recording->end_ns.value, sprof_common_time(run, time_ns)));
}

uint64_t sprof_samples_read(const struct sprof_recording *recording)
{
    uint64_t samples = 0;
    for (size_t i = 0; i < recording->events.count; i++)
        samples += recording->events.items[i].whole_samples;
    return samples;
}

uint64_t sprof_kernel_samples(const struct sprof_recording *recording)
{
    uint64_t samples = 0;
    for (size_t i = 0; i < recording->events.count; i++)
        if (sprof_event_unit(&recording->run.events[i]) != SPROF_UNIT_WALL_NS)
            samples += recording->events.items[i].sampled.samples;
    return samples;
}

struct sprof_losses sprof_losses_of(const struct sprof_run *run)
{
    return (struct sprof_losses){run->tallies[SPROF_RUN_LOST].value,
                                 run->tallies[SPROF_RUN_DROPPED].value};
}

void sprof_recording_follow_losses(struct sprof_recording *recording,
                                   const struct sprof_time_window *window)
{
    const struct sprof_tally *end = &recording->run.tallies[SPROF_RUN_END_NS];
    if (!end->known || recording->has_passed_window)
        return;
    uint64_t reached_ns = sprof_common_time(&recording->run, end->value);
    if (reached_ns <= sprof_time_window_start(window))
        recording->losses_before = sprof_losses_of(&recording->run);
    recording->losses_after = sprof_losses_of(&recording->run);
    recording->has_passed_window = reached_ns >= sprof_time_window_end(window);
}

/* Without a whole, the part is unknown. */
static void apportion(struct sprof_tally *tally, double part, double whole)
{
    tally->known &= whole > 0;
    if (part < whole || whole == 0)
        tally->value = tally->known ? (uint64_t)((double)tally->value * (part / whole)) : 0;
}

void sprof_recording_narrow(struct sprof_recording *recording)
{
    static const enum sprof_run_tally times[] = {SPROF_RUN_CPU_NS, SPROF_RUN_USER_NS,
                                                 SPROF_RUN_KERNEL_NS, SPROF_RUN_PART_PERIODS_NS,
                                                 SPROF_RUN_UNFOLLOWED_NS};
    static const enum sprof_event_tally counts[] = {SPROF_EVENT_COUNTED, SPROF_EVENT_ENABLED_NS,
                                                    SPROF_EVENT_RUNNING_NS,
                                                    SPROF_EVENT_THROTTLED_NS};
    double time_part = 0;
    double time_whole = 0;
    for (size_t at = 0; at < recording->events.count; at++) {
        struct sprof_event *event = &recording->run.events[at];
        double part = (double)recording->events.items[at].sampled.count;
        double whole = recording->events.items[at].whole_weight;
        for (size_t i = 0; i < SPROF_COUNT_OF(counts); i++)
            apportion(&event->tallies[counts[i]], part, whole);
        event->tallies[SPROF_EVENT_LOST] = (struct sprof_tally){0};
        enum sprof_event_unit unit = sprof_event_unit(event);
        if (unit == SPROF_UNIT_CPU_NS || unit == SPROF_UNIT_CYCLES) {
            time_part += part;
            time_whole += whole;
        }
    }
    for (size_t i = 0; i < SPROF_COUNT_OF(times); i++)
        apportion(&recording->run.tallies[times[i]], time_part, time_whole);
    recording->is_narrowed = true;
}
