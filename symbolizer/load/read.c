#include "load/read.h"

#include "sprof/reader.h"

bool sprof_read_recording(const struct sprof_input *input, struct sprof_catalog *catalog,
                          struct sprof_recording *recording, struct sprof_sink sink,
                          bool with_histories, struct sprof_error *error)
{
    struct sprof_read_options options = {.symfs = input->symfs, .skips_histories = !with_histories};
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
    bool ok = sprof_read_recording(input, catalog, recording, sink, false, error);
    sprof_catalog_free(catalog);
    return ok || recording->start_ns.known;
}
