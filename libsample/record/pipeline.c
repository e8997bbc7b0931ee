#include "record/pipeline.h"

#include "host/live.h"
#include "record/journal.h"
#include "record/relay.h"

enum {
    MAX_CATALOG_SIZE = 12 << 20,
    CATALOG_CHECK_INTERVAL = 16
};

/* Roughly, with the tables' overhead and usual names. */
static size_t catalog_size(const struct sprof_catalog *catalog)
{
    static const size_t entry_sizes[SPROF_ENTRY_KIND_COUNT] = {
        [SPROF_MODULES] = 512,       [SPROF_LOCATIONS] = 64, [SPROF_STACKS] = 64,
        [SPROF_THREADS] = 128,       [SPROF_EDGES] = 64,     [SPROF_ATTACHMENTS] = 256,
        [SPROF_ATTRIBUTE_SETS] = 128};
    size_t size = 0;
    for (int kind = 0; kind < SPROF_ENTRY_KIND_COUNT; kind++)
        size += entry_sizes[kind] * sprof_catalog_count(catalog, (enum sprof_entry_kind)kind);
    return size;
}

static bool take_sample(void *context, const struct sprof_sample *sample, struct sprof_error *error)
{
    struct sprof_pipeline *pipeline = context;
    struct sprof_destination *destination = pipeline->destination;
    if (!destination->take(destination, sample, error))
        return false;
    if (++pipeline->offered % CATALOG_CHECK_INTERVAL != 0 ||
        catalog_size(pipeline->catalog) < MAX_CATALOG_SIZE)
        return true;
    if (!destination->commit(destination, SPROF_CATALOG_FULL, error))
        return false;
    sprof_catalog_reset(pipeline->catalog);
    return true;
}

static bool save_symbols(void *collector, bool last, struct sprof_error *error)
{
    return sprof_collector_save_symbols(collector, last, error);
}

bool sprof_pipeline_open(struct sprof_pipeline *pipeline,
                         const struct sprof_record_options *options, bool probes_stacks,
                         struct sprof_run *run, struct sprof_error *error)
{
    pipeline->host = sprof_live_host_new(
        (struct sprof_live_host_options){options->no_cache, probes_stacks}, run);
    pipeline->catalog = sprof_catalog_new();
    const struct sprof_collector_options collecting = {
        .host = pipeline->host,
        .hides_kernel_skid = true,
        .saves_memory = true,
        .follows_data = options->data,
        .max_callers =
            options->max_callers == SPROF_WHOLE_STACK ? SPROF_ALL_CALLERS : options->max_callers};
    if (pipeline->host && pipeline->catalog)
        pipeline->collector = sprof_collector_new(&collecting, pipeline->catalog, run,
                                                  (struct sprof_sink){pipeline, take_sample});
    if (!pipeline->collector)
        return sprof_out_of_memory(error);
    const struct sprof_lent_catalog lent = {pipeline->catalog, pipeline->collector, save_symbols};
    pipeline->destination = options->listener
                                ? sprof_relay_open(options->listener, lent, run, error)
                                : sprof_journal_open(options, lent, run, error);
    return pipeline->destination != NULL;
}

bool sprof_pipeline_commit(struct sprof_pipeline *pipeline, enum sprof_occasion occasion,
                           struct sprof_error *error)
{
    if (occasion == SPROF_FINISHED)
        sprof_collector_finish(pipeline->collector);
    bool sweeps = occasion == SPROF_FLUSH_DUE || occasion == SPROF_ROTATION_DUE;
    return (!sweeps || sprof_collector_sweep(pipeline->collector, error)) &&
           pipeline->destination->commit(pipeline->destination, occasion, error);
}

void sprof_pipeline_abandon(struct sprof_pipeline *pipeline)
{
    struct sprof_error unused;
    sprof_pipeline_commit(pipeline, SPROF_ABANDONED, &unused);
}

void sprof_pipeline_describe(const struct sprof_pipeline *pipeline,
                             struct sprof_record_progress *progress)
{
    progress->samples = pipeline->destination->samples;
    progress->bytes = pipeline->destination->bytes;
    progress->trouble = pipeline->destination->trouble;
}

void sprof_pipeline_close(struct sprof_pipeline *pipeline)
{
    sprof_live_host_free(pipeline->host);
    sprof_collector_free(pipeline->collector);
    if (pipeline->destination)
        pipeline->destination->close(pipeline->destination);
    sprof_catalog_free(pipeline->catalog);
    *pipeline = (struct sprof_pipeline){0};
}
