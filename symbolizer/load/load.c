#include "load/load.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "load/builder.h"
#include "load/copies.h"
#include "load/file_list.h"
#include "load/read.h"
#include "load/rebased.h"
#include "load/titles.h"
#include "sprof/jit.h"
#include "support/pipe_copy.h"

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

/* Seconds count from the earliest file, which need not be the first one named. */
static bool find_origin(struct sprof_profile *profile, struct sprof_tally *origin_ns,
                        struct sprof_error *error)
{
    for (size_t i = 0; i < profile->recordings.count; i++) {
        struct sprof_recording peek = {.path = profile->recordings.items[i].path};
        bool ok = check_rereadable(peek.path, "--time", error) &&
                  sprof_peek_recording(profile->input, &peek, error);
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

static bool read_listed(struct sprof_builder *builder, struct sprof_error *error)
{
    struct sprof_profile *profile = builder->profile;
    if (profile->recordings.count > 1 && sprof_time_window_has_offset(&profile->window) &&
        !find_origin(profile, &profile->window.origin_ns, error))
        return false;
    for (size_t i = 0; i < profile->recordings.count; i++) {
        struct sprof_recording *recording = &profile->recordings.items[i];
        if (builder->needs.replay && !keep_standard_input(recording, error))
            return false;
        if (!sprof_read_recording(profile->input, profile->recorded, recording,
                                  sprof_builder_sink(builder, recording), builder->needs.histories,
                                  error) ||
            !sprof_builder_end_recording(builder, error))
            return false;
    }
    return check_something_was_read(profile, error) && sprof_check_piped_copies(profile, error);
}

static bool read_files(struct sprof_builder *builder, struct sprof_error *error)
{
    struct sprof_profile *profile = builder->profile;
    struct sprof_run left_out = {0};
    bool ok = (sprof_list_recordings(profile, &left_out) || sprof_out_of_memory(error)) &&
              read_listed(builder, error);
    for (uint32_t i = 0; ok && i < left_out.note_count; i++)
        ok = sprof_run_note(&profile->recordings.items[0].run, "%s", left_out.notes[i]) ||
             sprof_out_of_memory(error);
    sprof_run_clear(&left_out);
    return ok && (sprof_jit_add_late_names(profile->recorded, &profile->recordings.items[0].run) ||
                  sprof_out_of_memory(error));
}

static bool replay(struct sprof_profile *profile, const struct sprof_profile_needs *needs,
                   const char *purpose, struct sprof_error *error)
{
    struct sprof_builder builder;
    bool ok = sprof_builder_begin(&builder, profile, needs, error) &&
              sprof_filter_focus(&builder.filter, profile, error);
    builder.is_replay = true;
    uint32_t stack_count = sprof_catalog_count(profile->recorded, SPROF_STACKS);
    for (size_t i = 0; ok && i < profile->recordings.count; i++) {
        struct sprof_recording again = {.path = profile->recordings.items[i].path};
        ok = prepare_rereading(&profile->recordings.items[i], purpose, error) &&
             sprof_read_recording(profile->input, profile->recorded, &again,
                                  sprof_builder_sink(&builder, &again), true, error);
        sprof_recording_clear(&again);
        if (ok && sprof_catalog_count(profile->recorded, SPROF_STACKS) != stack_count)
            ok = sprof_fail(error, SPROF_CHANGED_FILE, again.path);
    }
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
