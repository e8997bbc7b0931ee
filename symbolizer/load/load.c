#include "load/load.h"

#include "load/builder.h"
#include "load/copies.h"
#include "load/file_list.h"
#include "load/read.h"
#include "load/rebased.h"
#include "load/titles.h"
#include "load/window.h"
#include "sprof/jit.h"

/* One broken file among good ones is only a note, but an empty report would hide the cause. */
static bool check_something_was_read(const struct sprof_profile *profile, struct sprof_error *error)
{
    const struct sprof_recording *partial = NULL;
    for (size_t i = 0; i < profile->recordings.count; i++) {
        const struct sprof_recording *recording = &profile->recordings.items[i];
        if (sprof_samples_read(recording) > 0)
            return true;
        partial = recording->run.is_partial ? recording : partial;
    }
    return !partial ||
           sprof_fail(error, "%s is incomplete or damaged, and no sample in it can be read",
                      partial->path);
}

static enum sprof_sample_detail detail_for(const struct sprof_profile *profile, bool with_histories)
{
    if (profile->has_only_leaves)
        return SPROF_READ_LEAVES;
    return with_histories ? SPROF_READ_HISTORIES : SPROF_READ_STACKS;
}

static bool read_listed(struct sprof_builder *builder, struct sprof_error *error)
{
    struct sprof_profile *profile = builder->profile;
    bool surveys = sprof_window_needs_survey(profile);
    for (size_t i = 0; (surveys || builder->needs.replay) && i < profile->recordings.count; i++)
        if (!sprof_keep_standard_input(&profile->recordings.items[i], error))
            return false;
    if (surveys && !sprof_survey_files(profile, error))
        return false;
    for (size_t i = 0; i < profile->recordings.count; i++) {
        struct sprof_recording *recording = &profile->recordings.items[i];
        if (recording->stdin_offset.known && !sprof_prepare_rereading(recording, "--time", error))
            return false;
        if (!sprof_read_recording(profile->input, profile->recorded, recording,
                                  sprof_builder_sink(builder, recording),
                                  detail_for(profile, builder->needs.histories), error) ||
            !sprof_builder_end_recording(builder, error))
            return false;
    }
    /* The earliest recording need not be the first. */
    struct sprof_tally *origin = &profile->window.origin_ns;
    for (size_t i = 0; i < profile->recordings.count; i++) {
        struct sprof_tally start = profile->recordings.items[i].start_ns;
        if (start.known && (!origin->known || start.value < origin->value))
            *origin = start;
    }
    return check_something_was_read(profile, error) && sprof_check_piped_copies(profile, error);
}

static bool read_files(struct sprof_builder *builder, struct sprof_error *error)
{
    struct sprof_profile *profile = builder->profile;
    struct sprof_run left_out = {0};
    bool ok = sprof_list_recordings(profile, &left_out, error) && read_listed(builder, error) &&
              (!profile->input->time || sprof_cut_to_window(profile, &left_out) ||
               sprof_out_of_memory(error));
    for (uint32_t i = 0; ok && i < left_out.note_count; i++)
        ok = sprof_run_note(&profile->recordings.items[0].run, "%s", left_out.notes[i]) ||
             sprof_out_of_memory(error);
    sprof_run_clear(&left_out);
    return ok && (sprof_jit_add_late_names(profile->recorded, &profile->recordings.items[0].run) ||
                  sprof_out_of_memory(error));
}

/* Stops after the samples that the first reading saw, since a file may still be growing. */
struct rereading {
    struct sprof_sink sink;
    const struct sprof_recording *first;
    const struct sprof_catalog *catalog;
    uint32_t stack_count;
    uint64_t samples_left;
};

static bool take_again(void *context, const struct sprof_sample *sample, struct sprof_error *error)
{
    struct rereading *rereading = context;
    if (sprof_catalog_count(rereading->catalog, SPROF_STACKS) != rereading->stack_count)
        return sprof_fail(error, SPROF_CHANGED_FILE, rereading->first->path);
    if (!rereading->sink.take(rereading->sink.context, sample, error))
        return false;
    return --rereading->samples_left > 0 || sprof_fail(error, "stopped at the last sample");
}

static bool replay_file(struct sprof_builder *builder, const struct sprof_recording *first,
                        const char *purpose, struct sprof_error *error)
{
    const struct sprof_profile *profile = builder->profile;
    struct sprof_recording again = {.path = first->path};
    struct rereading rereading = {sprof_builder_sink(builder, &again), first, profile->recorded,
                                  sprof_catalog_count(profile->recorded, SPROF_STACKS),
                                  sprof_samples_read(first)};
    if (rereading.samples_left == 0)
        return true;
    if (!sprof_prepare_rereading(first, purpose, error))
        return false;
    bool has_ended = sprof_read_recording(profile->input, profile->recorded, &again,
                                          (struct sprof_sink){&rereading, take_again},
                                          detail_for(profile, true), error);
    bool is_whole = rereading.samples_left == 0;
    bool is_same = is_whole && again.tid_sum == first->tid_sum;
    sprof_recording_clear(&again);
    if (!is_same && (has_ended || is_whole))
        return sprof_fail(error, SPROF_CHANGED_FILE, first->path);
    return is_same;
}

static bool replay(struct sprof_profile *profile, const struct sprof_profile_needs *needs,
                   const char *purpose, struct sprof_error *error)
{
    struct sprof_builder builder;
    bool ok = sprof_builder_begin(&builder, profile, needs, error) &&
              sprof_filter_focus(&builder.filter, profile, error);
    builder.is_replay = true;
    for (size_t i = 0; ok && i < profile->recordings.count; i++)
        ok = replay_file(&builder, &profile->recordings.items[i], purpose, error);
    sprof_builder_clear(&builder);
    sprof_tell_progress(profile->input, "adding up");
    return ok;
}

bool sprof_profile_replay(struct sprof_profile *profile, struct sprof_sink observer,
                          const char *purpose, struct sprof_error *error)
{
    return replay(profile, &(struct sprof_profile_needs){.observer = observer}, purpose, error);
}

static bool redact(struct sprof_profile *profile, bool only_names, struct sprof_error *error)
{
    profile->rebased = sprof_rebased_catalog(profile->recorded, !only_names);
    bool ok = profile->rebased != NULL;
    if (ok && !only_names)
        profile->catalog = profile->rebased;
    for (size_t i = 0; ok && !profile->input->arguments && i < profile->recordings.count; i++)
        ok = sprof_drop_arguments(&profile->recordings.items[i].run, profile->catalog);
    return ok || sprof_out_of_memory(error);
}

static bool parse_input(const struct sprof_input *input, struct sprof_time_window *window,
                        struct sprof_error *error)
{
    if (input->paths.count == 0)
        return sprof_fail(error, "no recording was named");
    return !input->time || sprof_time_window_parse(window, input->time, error);
}

bool sprof_input_check(const struct sprof_input *input, struct sprof_error *error)
{
    struct sprof_time_window window;
    struct sprof_sample_filter filter = {0};
    bool ok = parse_input(input, &window, error) && sprof_filter_init(&filter, input, error);
    sprof_filter_clear(&filter);
    return ok;
}

static bool load_input(struct sprof_profile *profile, const struct sprof_input *input,
                       const struct sprof_profile_needs *needs, bool redacts,
                       struct sprof_error *error)
{
    *profile = sprof_profile_empty(input, sprof_catalog_new());
    if (!profile->catalog)
        return sprof_out_of_memory(error);
    struct sprof_builder builder;
    bool ok = sprof_builder_begin(&builder, profile, needs, error) &&
              parse_input(input, &profile->window, error) && read_files(&builder, error) &&
              (!redacts || redact(profile, needs->only_names, error)) &&
              sprof_builder_finish(&builder, error);
    sprof_builder_clear(&builder);
    bool observes_later = input->focus && (needs->histories || needs->observer.take);
    return ok && (!observes_later || replay(profile, needs, "--focus", error));
}

bool sprof_profile_load(struct sprof_profile *profile, const struct sprof_input *input,
                        const struct sprof_profile_needs *needs, struct sprof_error *error)
{
    return load_input(profile, input, needs, true, error);
}

bool sprof_profile_load_unredacted(struct sprof_profile *profile, const struct sprof_input *input,
                                   const struct sprof_profile_needs *needs,
                                   struct sprof_error *error)
{
    return load_input(profile, input, needs, false, error);
}
