#include "analysis/intake.h"

#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/burst_finder.h"
#include "analysis/copies.h"
#include "analysis/file_list.h"
#include "sprof/jit.h"
#include "sprof/reader.h"
#include "support/pipe_copy.h"

struct intake {
    struct sprof_profile *profile;
    struct sprof_sample_filter *filter;
    struct sprof_profile_needs needs;
    bool is_replay;
    struct sprof_recording *recording;
    struct sprof_burst_finder finder;
};

void sprof_recording_clear(struct sprof_recording *recording)
{
    sprof_run_clear(&recording->run);
    sprof_vec_free(&recording->events);
}

static bool has_wall_clock(const struct sprof_run *run)
{
    return run->tallies[SPROF_RUN_START_NS].known && run->tallies[SPROF_RUN_WALL_START_NS].known;
}

static uint64_t common_time(const struct sprof_run *run, uint64_t time_ns)
{
    if (!has_wall_clock(run))
        return time_ns;
    return time_ns - run->tallies[SPROF_RUN_START_NS].value +
           run->tallies[SPROF_RUN_WALL_START_NS].value;
}

/* Where the run does not state its start or end, its samples give them. */
static void extend_span(struct sprof_recording *recording, uint64_t time_ns)
{
    const struct sprof_run *run = &recording->run;
    const struct sprof_tally *start = &run->tallies[SPROF_RUN_START_NS];
    if (!recording->start_ns.known)
        sprof_tally_set(&recording->start_ns,
                        common_time(run, start->known ? start->value : time_ns));
    sprof_tally_set(&recording->end_ns,
                    SPROF_MAX(recording->end_ns.value, common_time(run, time_ns)));
}

static bool fail_as_changed(const struct sprof_recording *recording, struct sprof_error *error)
{
    return sprof_fail(error, "%s changed while it was read: use a copy", recording->path);
}

static bool find_profile_event(struct intake *intake, const struct sprof_event *event,
                               uint32_t *index, struct sprof_error *error)
{
    struct sprof_profile *profile = intake->profile;
    for (*index = 0; *index < profile->events.count; ++*index)
        if (strcasecmp(profile->events.items[*index].name, event->name) == 0)
            return true;
    if (intake->is_replay)
        return fail_as_changed(intake->recording, error);
    if (*index == SPROF_MAX_EVENTS)
        return sprof_fail(error, "the recordings have more than %d different events: merge fewer",
                          SPROF_MAX_EVENTS);
    struct sprof_profile_event added = {.name = event->name, .meaning = event->meaning};
    return sprof_vec_push(&profile->events, added) || sprof_out_of_memory(error);
}

static bool adopt_new_events(struct intake *intake, struct sprof_error *error)
{
    struct sprof_recording *recording = intake->recording;
    while (recording->events.count < recording->run.event_count) {
        const struct sprof_event *event = &recording->run.events[recording->events.count];
        struct sprof_recorded_event adopted = {.profile_event = SPROF_NO_ID};
        if (sprof_event_role(event) != SPROF_ROLE_COUNTED &&
            !find_profile_event(intake, event, &adopted.profile_event, error))
            return false;
        if (!sprof_vec_push(&recording->events, adopted))
            return sprof_out_of_memory(error);
    }
    return true;
}

static struct sprof_cell cell_of(const struct intake *intake, const struct sprof_sample *sample)
{
    return (struct sprof_cell){.stack = sample->stack,
                               .event = sample->event,
                               .thread = intake->needs.threads ? sample->thread : 0,
                               .cpu = intake->needs.cpus ? sample->cpu : 0};
}

static bool add_to_cell(struct sprof_profile *profile, const struct sprof_cell *cell,
                        const struct sprof_cost *added)
{
    struct sprof_cost *cost = sprof_map_put(&profile->cells, cell, sizeof(*cell), NULL);
    if (cost)
        sprof_costs_add(cost, added, 1);
    return cost != NULL;
}

static bool place_window(struct intake *intake, struct sprof_error *error)
{
    struct sprof_time_window *window = &intake->filter->window;
    const struct sprof_recording *recording = intake->recording;
    if (sprof_time_window_has_date(window) && !has_wall_clock(&recording->run))
        return sprof_fail(error, "%s does not say when it was made: give --time in seconds",
                          recording->path);
    if (!window->origin_ns.known)
        window->origin_ns = recording->start_ns;
    return true;
}

static bool take_sample(void *context, const struct sprof_sample *read, struct sprof_error *error)
{
    struct intake *intake = context;
    struct sprof_recording *recording = intake->recording;
    extend_span(recording, read->time_ns);
    if (!adopt_new_events(intake, error) || !place_window(intake, error))
        return false;

    struct sprof_recorded_event *event = &recording->events.items[read->event];
    bool follows_leader =
        sprof_event_role(&recording->run.events[read->event]) == SPROF_ROLE_FOLLOWER;
    struct sprof_cost cost = {!follows_leader, read->weight,
                              (double)read->weight * (double)read->weight};
    sprof_costs_add(&event->sampled, &cost, 1);
    recording->tid_sum +=
        (uint64_t)sprof_catalog_thread(intake->profile->recorded, read->thread)->tid;
    struct sprof_sample sample = *read;
    sample.event = event->profile_event;
    sample.time_ns = common_time(&recording->run, read->time_ns);
    if (sample.event == SPROF_NO_ID)
        return true;
    bool is_kept = sprof_filter_keeps(intake->filter, intake->profile->recorded, &sample);
    struct sprof_cell cell = cell_of(intake, &sample);
    if (!intake->is_replay &&
        (!sprof_burst_finder_take(&intake->finder, read, is_kept ? &cell : NULL) ||
         (is_kept && !add_to_cell(intake->profile, &cell, &cost))))
        return sprof_out_of_memory(error);
    const struct sprof_sink *observer = &intake->needs.observer;
    return !is_kept || !observer->take || observer->take(observer->context, &sample, error);
}

static bool read_recording(struct sprof_profile *profile, struct sprof_recording *recording,
                           struct sprof_sink sink, bool with_histories, struct sprof_error *error)
{
    struct sprof_read_options options = {.symfs = profile->input->symfs,
                                         .skips_histories = !with_histories};
    if (!sprof_read(recording->path, &options, profile->recorded, &recording->run, sink, error))
        return false;
    const struct sprof_tally *end = &recording->run.tallies[SPROF_RUN_END_NS];
    if (end->known)
        extend_span(recording, end->value);
    return true;
}

static bool check_rereadable(const char *path, const char *option, struct sprof_error *error)
{
    struct stat status;
    if (strcmp(path, "-") == 0 || (stat(path, &status) == 0 && S_ISFIFO(status.st_mode)))
        return sprof_fail(error, "%s has to read %s twice here: save it to a file first", option,
                          path);
    return true;
}

/* A pipe is read to its end anyway, so its copy can take its place. */
static bool keep_standard_input(struct sprof_recording *recording, struct sprof_error *error)
{
    if (strcmp(recording->path, "-") != 0 || isatty(STDIN_FILENO))
        return true;
    off_t offset = ftello(stdin);
    recording->stdin_offset =
        (struct sprof_tally){.known = true, .value = (uint64_t)SPROF_MAX(offset, 0)};
    if (offset >= 0)
        return true;
    FILE *copy = sprof_pipe_copy("", 0, stdin);
    bool is_kept =
        (copy && dup2(fileno(copy), STDIN_FILENO) >= 0 && fseeko(stdin, 0, SEEK_SET) == 0) ||
        sprof_fail(error, SPROF_PIPE_COPY_FAILURE, sprof_temporary_folder());
    if (copy)
        fclose(copy);
    return is_kept;
}

static bool prepare_rereading(const struct sprof_recording *recording, const char *option,
                              struct sprof_error *error)
{
    if (!recording->stdin_offset.known)
        return check_rereadable(recording->path, option, error);
    return fseeko(stdin, (off_t)recording->stdin_offset.value, SEEK_SET) == 0 ||
           sprof_fail(error, "cannot read standard input again: %m");
}

static bool stop_at_first_sample(void *context, const struct sprof_sample *sample,
                                 struct sprof_error *error)
{
    extend_span(context, sample->time_ns);
    return sprof_fail(error, "stopped at the first sample");
}

/* Seconds count from the earliest file, which need not be the first one named. */
static bool find_origin(struct sprof_profile *profile, struct sprof_tally *origin_ns,
                        struct sprof_error *error)
{
    for (size_t i = 0; i < profile->recordings.count; i++) {
        struct sprof_recording peek = {.path = profile->recordings.items[i].path};
        struct sprof_sink sink = {&peek, stop_at_first_sample};
        bool ok = check_rereadable(peek.path, "--time", error) &&
                  (read_recording(profile, &peek, sink, false, error) || peek.start_ns.known);
        sprof_recording_clear(&peek);
        if (!ok)
            return false;
        if (peek.start_ns.known && (!origin_ns->known || peek.start_ns.value < origin_ns->value))
            *origin_ns = peek.start_ns;
    }
    return true;
}

/* One broken file among good ones is only a note, but an empty report would hide the cause. */
static bool check_something_was_read(const struct sprof_profile *profile, struct sprof_error *error)
{
    const struct sprof_recording *partial = NULL;
    for (size_t i = 0; i < profile->recordings.count; i++) {
        const struct sprof_recording *recording = &profile->recordings.items[i];
        for (size_t event = 0; event < recording->events.count; event++)
            if (recording->events.items[event].sampled.samples > 0)
                return true;
        partial = recording->run.is_partial ? recording : partial;
    }
    return !partial ||
           sprof_fail(error, "%s is incomplete or damaged, and no sample in it can be read",
                      partial->path);
}

static bool read_listed(struct sprof_profile *profile, struct sprof_sample_filter *filter,
                        const struct sprof_profile_needs *needs, struct sprof_error *error)
{
    if (profile->recordings.count > 1 && sprof_time_window_has_offset(&filter->window) &&
        !find_origin(profile, &filter->window.origin_ns, error))
        return false;
    struct intake intake = {.profile = profile, .filter = filter, .needs = *needs};
    struct sprof_sink sink = {&intake, take_sample};
    for (size_t i = 0; i < profile->recordings.count; i++) {
        intake.recording = &profile->recordings.items[i];
        intake.finder = sprof_burst_finder_of(&profile->bursts, intake.recording);
        bool ok = (!needs->replay || keep_standard_input(intake.recording, error)) &&
                  read_recording(profile, intake.recording, sink, needs->histories, error) &&
                  adopt_new_events(&intake, error);
        if (!sprof_burst_finder_finish(&intake.finder))
            return sprof_out_of_memory(error);
        if (!ok)
            return false;
    }
    return check_something_was_read(profile, error) && sprof_check_piped_copies(profile, error);
}

bool sprof_intake_read(struct sprof_profile *profile, struct sprof_sample_filter *filter,
                       const struct sprof_profile_needs *needs, struct sprof_error *error)
{
    struct sprof_run left_out = {0};
    bool ok = (sprof_list_recordings(profile, &left_out) || sprof_out_of_memory(error)) &&
              read_listed(profile, filter, needs, error);
    for (uint32_t i = 0; ok && i < left_out.note_count; i++)
        ok = sprof_run_note(&profile->recordings.items[0].run, "%s", left_out.notes[i]) ||
             sprof_out_of_memory(error);
    sprof_run_clear(&left_out);
    return ok && (sprof_jit_add_late_names(profile->recorded, &profile->recordings.items[0].run) ||
                  sprof_out_of_memory(error));
}

bool sprof_intake_replay(struct sprof_profile *profile, struct sprof_sample_filter *filter,
                         struct sprof_sink observer, const char *purpose, struct sprof_error *error)
{
    struct intake intake = {
        .profile = profile, .filter = filter, .needs.observer = observer, .is_replay = true};
    uint32_t stack_count = sprof_catalog_count(profile->recorded, SPROF_STACKS);

    for (size_t i = 0; i < profile->recordings.count; i++) {
        struct sprof_recording again = {.path = profile->recordings.items[i].path};
        intake.recording = &again;
        bool ok =
            prepare_rereading(&profile->recordings.items[i], purpose, error) &&
            read_recording(profile, &again, (struct sprof_sink){&intake, take_sample}, true, error);
        sprof_recording_clear(&again);
        if (!ok)
            return false;
        if (sprof_catalog_count(profile->recorded, SPROF_STACKS) != stack_count)
            return fail_as_changed(&again, error);
    }
    return true;
}
