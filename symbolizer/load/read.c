#include "load/read.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sprof/reader.h"
#include "support/pipe_copy.h"

bool sprof_read_recording(const struct sprof_input *input, struct sprof_catalog *catalog,
                          struct sprof_recording *recording, struct sprof_sink sink,
                          enum sprof_sample_detail detail, struct sprof_error *error)
{
    struct sprof_read_options options = {.symfs = input->symfs,
                                         .skips_histories = detail < SPROF_READ_HISTORIES,
                                         .may_skip_callers = detail < SPROF_READ_STACKS};
    if (!sprof_read(recording->path, &options, catalog, &recording->run, sink, error))
        return false;
    const struct sprof_tally *end = &recording->run.tallies[SPROF_RUN_END_NS];
    if (end->known)
        sprof_recording_reach(recording, end->value);
    return true;
}

static bool stop_at_first_sample(void *context, const struct sprof_sample *sample,
                                 struct sprof_error *error)
{
    sprof_recording_reach(context, sample->time_ns);
    return sprof_fail(error, "stopped at the first sample");
}

bool sprof_peek_recording(const struct sprof_input *input, struct sprof_recording *recording,
                          struct sprof_error *error)
{
    struct sprof_catalog *catalog = sprof_catalog_new();
    if (!catalog)
        return sprof_out_of_memory(error);
    struct sprof_sink sink = {recording, stop_at_first_sample};
    bool ok = sprof_read_recording(input, catalog, recording, sink, SPROF_READ_LEAVES, error);
    sprof_catalog_free(catalog);
    return ok || recording->start_ns.known;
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
bool sprof_keep_standard_input(struct sprof_recording *recording, struct sprof_error *error)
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

bool sprof_prepare_rereading(const struct sprof_recording *recording, const char *option,
                             struct sprof_error *error)
{
    if (!recording->stdin_offset.known)
        return check_rereadable(recording->path, option, error);
    return fseeko(stdin, (off_t)recording->stdin_offset.value, SEEK_SET) == 0 ||
           sprof_fail(error, "cannot read standard input again: %m");
}
