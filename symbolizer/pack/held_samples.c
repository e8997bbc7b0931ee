#include "pack/held_samples.h"

#include "support/pipe_copy.h"

static bool fail_for_room(struct sprof_error *error)
{
    return sprof_fail(error, "cannot keep the samples in %s: %m. Set TMPDIR to another folder",
                      sprof_temporary_folder());
}

bool sprof_hold_sample(struct sprof_held_samples *held, const struct sprof_sample *sample,
                       struct sprof_error *error)
{
    if (!held->file)
        held->file = sprof_open_nameless_file();
    held->count++;
    size_t branches = sample->branch_count;
    return (held->file && fwrite(sample, sizeof(*sample), 1, held->file) == 1 &&
            (branches == 0 || fwrite(sample->branches, sizeof(*sample->branches), branches,
                                     held->file) == branches)) ||
           fail_for_room(error);
}

bool sprof_release_samples(struct sprof_held_samples *held, struct sprof_sink sink,
                           struct sprof_error *error)
{
    if (held->file && fseeko(held->file, 0, SEEK_SET) != 0)
        return fail_for_room(error);
    struct sprof_branch branches[SPROF_MAX_BRANCHES];
    for (uint64_t i = 0; i < held->count; i++) {
        struct sprof_sample sample;
        if (fread(&sample, sizeof(sample), 1, held->file) != 1 ||
            sample.branch_count > SPROF_MAX_BRANCHES ||
            fread(branches, sizeof(*branches), sample.branch_count, held->file) !=
                sample.branch_count)
            return fail_for_room(error);
        sample.branches = branches;
        if (!sink.take(sink.context, &sample, error))
            return false;
    }
    return true;
}

void sprof_held_samples_clear(struct sprof_held_samples *held)
{
    if (held->file)
        fclose(held->file);
    *held = (struct sprof_held_samples){0};
}
