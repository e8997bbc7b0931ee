#include "load/window.h"

#include <stdio.h>

#include "analysis/dates.h"
#include "load/read.h"
#include "load/series.h"
#include "support/clock.h"

bool sprof_window_needs_survey(const struct sprof_profile *profile)
{
    const struct sprof_recording *files = profile->recordings.items;
    bool starts_series =
        profile->recordings.count > 1 && sprof_are_one_series(files[0].path, files[1].path);
    if (profile->input->time && starts_series)
        return true;
    return sprof_time_window_has(&profile->window, SPROF_TIME_OF_DAY) ||
           (profile->recordings.count > 1 &&
            sprof_time_window_has(&profile->window, SPROF_TIME_OFFSET));
}

static bool reach_sample(void *context, const struct sprof_sample *sample,
                         struct sprof_error *error)
{
    (void)error;
    sprof_recording_reach(context, sample->time_ns);
    return true;
}

static bool find_end(const struct sprof_input *input, const struct sprof_recording *last,
                     uint64_t *end_ns, struct sprof_error *error)
{
    struct sprof_catalog *catalog = sprof_catalog_new();
    if (!catalog)
        return sprof_out_of_memory(error);
    struct sprof_recording whole = {.path = last->path};
    bool ok =
        sprof_prepare_rereading(last, "--time", error) &&
        sprof_read_recording(input, catalog, &whole, (struct sprof_sink){&whole, reach_sample},
                             SPROF_READ_LEAVES, error);
    *end_ns = whole.end_ns.value;
    sprof_recording_clear(&whole);
    sprof_catalog_free(catalog);
    return ok;
}

static bool find_start(const struct sprof_input *input, struct sprof_recording *recording,
                       struct sprof_error *error)
{
    struct sprof_recording head = {.path = recording->path};
    bool ok = sprof_prepare_rereading(recording, "--time", error) &&
              sprof_peek_recording(input, &head, error);
    recording->start_ns = head.start_ns;
    sprof_recording_clear(&head);
    return ok;
}

/* A rotated file ends where the next starts. The files next to the window stay, as does `last`,
 * to tell which times are covered. */
static void drop_distant_files(struct sprof_profile *profile, size_t last)
{
    uint64_t from_ns = sprof_time_window_start(&profile->window);
    uint64_t to_ns = sprof_time_window_end(&profile->window);
    struct sprof_recording *files = profile->recordings.items;
    size_t count = profile->recordings.count;
    struct sprof_recording previous = {.path = ""};
    profile->recordings.count = 0;
    for (size_t i = 0; i < count; i++) {
        struct sprof_recording file = files[i];
        bool is_before = i + 1 < count && sprof_are_one_series(file.path, files[i + 1].path) &&
                         files[i + 1].start_ns.value > file.start_ns.value &&
                         files[i + 1].start_ns.value < from_ns;
        bool is_after = sprof_are_one_series(previous.path, file.path) &&
                        previous.start_ns.value >= to_ns && file.start_ns.value >= to_ns;
        if (i == last || !(is_before || is_after))
            files[profile->recordings.count++] = file;
        previous = file;
    }
}

bool sprof_survey_files(struct sprof_profile *profile, struct sprof_error *error)
{
    struct sprof_time_window *window = &profile->window;
    struct sprof_recording *files = profile->recordings.items;
    size_t last = 0;
    for (size_t i = 0; i < profile->recordings.count; i++) {
        if (!find_start(profile->input, &files[i], error))
            return false;
        struct sprof_tally start = files[i].start_ns;
        if (start.known && (!window->origin_ns.known || start.value < window->origin_ns.value))
            window->origin_ns = start;
        last = start.value > files[last].start_ns.value ? i : last;
    }
    if (sprof_time_window_has(window, SPROF_TIME_OF_DAY)) {
        uint64_t end_ns = 0;
        if (!find_end(profile->input, &files[last], &end_ns, error))
            return false;
        sprof_time_window_choose_day(window, end_ns);
    }
    drop_distant_files(profile, last);
    return true;
}

static bool is_in_window(const struct sprof_time_window *window, const struct sprof_recording *file)
{
    for (size_t i = 0; i < file->events.count; i++)
        if (file->events.items[i].sampled.samples > 0)
            return true;
    return file->start_ns.value < sprof_time_window_end(window) &&
           file->end_ns.value > sprof_time_window_start(window);
}

static struct sprof_date_text describe_span(const struct sprof_profile *profile, uint64_t from_ns,
                                            uint64_t to_ns)
{
    if (sprof_time_window_has_date(&profile->window))
        return sprof_local_span(from_ns, to_ns);
    uint64_t origin_ns = profile->window.origin_ns.value;
    struct sprof_date_text seconds;
    snprintf(seconds.text, sizeof(seconds.text), "%.3f to %.3f s",
             (double)(from_ns - origin_ns) / SPROF_NS_PER_S,
             (double)(to_ns - origin_ns) / SPROF_NS_PER_S);
    return seconds;
}

static bool note_miss(const struct sprof_profile *profile, struct sprof_run *notes)
{
    uint64_t from_ns = sprof_time_window_start(&profile->window);
    uint64_t start_ns = profile->window.origin_ns.value;
    uint64_t end_ns = start_ns;
    uint64_t gap_start_ns = 0;
    uint64_t gap_end_ns = UINT64_MAX;
    for (size_t i = 0; i < profile->recordings.count; i++) {
        const struct sprof_recording *file = &profile->recordings.items[i];
        end_ns = SPROF_MAX(end_ns, file->end_ns.value);
        if (file->end_ns.value <= from_ns)
            gap_start_ns = SPROF_MAX(gap_start_ns, file->end_ns.value);
        else
            gap_end_ns = SPROF_MIN(gap_end_ns, file->start_ns.value);
    }
    bool is_in_gap = gap_start_ns > 0 && gap_end_ns < UINT64_MAX;
    return sprof_run_note(notes, "nothing was recorded at --time %s: the input covers %s%s%s",
                          profile->input->time, describe_span(profile, start_ns, end_ns).text,
                          is_in_gap ? ", but not " : "",
                          is_in_gap ? describe_span(profile, gap_start_ns, gap_end_ns).text : "");
}

static bool has_all_samples(const struct sprof_recording *file)
{
    for (size_t i = 0; i < file->events.count; i++) {
        uint64_t inside = file->events.items[i].sampled.samples;
        if (inside < file->events.items[i].whole_samples &&
            sprof_event_role(&file->run.events[i]) != SPROF_ROLE_FOLLOWER)
            return false;
    }
    return true;
}

static void cut_recording(struct sprof_recording *file, const struct sprof_time_window *window)
{
    uint64_t from_ns = sprof_time_window_start(window);
    uint64_t to_ns = sprof_time_window_end(window);
    if (file->start_ns.value >= from_ns && file->end_ns.value <= to_ns && has_all_samples(file))
        return;
    struct sprof_tally *tallies = file->run.tallies;
    if (file->end_ns.value > to_ns || file->end_ns.value <= from_ns)
        tallies[SPROF_RUN_ENDING] = tallies[SPROF_RUN_ENDING_CODE] = (struct sprof_tally){0};
    file->start_ns.value = SPROF_MAX(file->start_ns.value, from_ns);
    file->end_ns.value = SPROF_MAX(file->start_ns.value, SPROF_MIN(file->end_ns.value, to_ns));
    struct sprof_losses after =
        file->has_passed_window ? file->losses_after : sprof_losses_of(&file->run);
    struct sprof_losses before =
        file->end_ns.value > file->start_ns.value ? file->losses_before : after;
    tallies[SPROF_RUN_LOST].value = after.lost - SPROF_MIN(after.lost, before.lost);
    tallies[SPROF_RUN_DROPPED].value = after.dropped - SPROF_MIN(after.dropped, before.dropped);
    for (size_t i = 0; i < file->events.count; i++) {
        const struct sprof_recorded_event *event = &file->events.items[i];
        uint64_t *bursts = &file->run.events[i].tallies[SPROF_EVENT_BURST_SAMPLES].value;
        *bursts =
            (uint64_t)((double)SPROF_MIN(*bursts, event->whole_samples) *
                       (double)event->sampled.samples / (double)SPROF_MAX(event->whole_samples, 1));
    }
    sprof_recording_narrow(file);
}

bool sprof_cut_to_window(struct sprof_profile *profile, struct sprof_run *notes)
{
    struct sprof_recording *files = profile->recordings.items;
    size_t count = profile->recordings.count;
    size_t inside = 0;
    for (size_t i = 0; i < count; i++)
        inside += is_in_window(&profile->window, &files[i]);
    profile->misses_window = inside == 0;
    if ((inside == 0 && !note_miss(profile, notes)) || !sprof_vec_reserve(&profile->outside, count))
        return false;
    profile->recordings.count = 0;
    for (size_t i = 0; i < count; i++) {
        if (inside > 0 ? is_in_window(&profile->window, &files[i]) : i == 0) {
            cut_recording(&files[i], &profile->window);
            files[profile->recordings.count++] = files[i];
        } else {
            profile->outside.items[profile->outside.count++] = files[i];
        }
    }
    return true;
}
