#include "sprof/writer.h"

#include <xxhash.h>

#include "sprof/output.h"
#include "store/chunk.h"
#include "store/outlet.h"
#include "store/run_items.h"
#include "store/sample_items.h"

/* A chunk is closed once its samples, or the rest of it, reach this size. */
enum {
    CHUNK_TARGET_SIZE = 1 << 20
};

struct sprof_writer {
    const struct sprof_catalog *catalog;
    const struct sprof_run *run;
    struct sprof_outlet outlet;
    struct sprof_output output; /* unused with another's outlet */
    bool has_output;            /* a whole chunk has gone out */
    ZSTD_CCtx *compressor;
    struct sprof_sample_encoder encoder;
    struct sprof_buffer payload;
    struct sprof_buffer sealed;

    uint64_t sequence;
    uint32_t epoch;
    uint32_t next_ids[SPROF_ENTRY_KIND_COUNT];
    uint64_t texts_hash; /* of the properties and notes last written in this epoch */
    uint64_t samples;
    uint64_t samples_written;
};

static void start_epoch(struct sprof_writer *writer)
{
    writer->epoch = sprof_catalog_epoch(writer->catalog);
    memset(writer->next_ids, 0, sizeof(writer->next_ids));
    writer->next_ids[SPROF_STACKS] = SPROF_FIRST_STACK;
    writer->next_ids[SPROF_ATTRIBUTE_SETS] = SPROF_NO_ATTRIBUTES + 1;
    writer->texts_hash = 0;
}

struct sprof_writer *sprof_writer_to_outlet(struct sprof_outlet outlet,
                                            const struct sprof_catalog *catalog,
                                            const struct sprof_run *run, struct sprof_error *error)
{
    struct sprof_writer *writer = calloc(1, sizeof(*writer));
    if (!writer || !(writer->compressor = ZSTD_createCCtx())) {
        free(writer);
        sprof_out_of_memory(error);
        return NULL;
    }
    writer->catalog = catalog;
    writer->run = run;
    writer->outlet = outlet;
    start_epoch(writer);
    sprof_buffer_bytes(&writer->sealed, SPROF_FILE_MAGIC, SPROF_MAGIC_SIZE);
    sprof_buffer_u32(&writer->sealed, SPROF_FORMAT_VERSION);
    return writer;
}

static bool write_to_output(void *output, const void *bytes, size_t size, uint64_t samples,
                            struct sprof_error *error)
{
    (void)samples;
    return sprof_output_write(output, bytes, size, error);
}

struct sprof_writer *sprof_writer_create(const char *path, const struct sprof_catalog *catalog,
                                         const struct sprof_run *run, struct sprof_error *error)
{
    struct sprof_writer *writer =
        sprof_writer_to_outlet((struct sprof_outlet){NULL, write_to_output}, catalog, run, error);
    if (!writer)
        return NULL;
    writer->outlet.context = &writer->output;
    if (sprof_output_open(&writer->output, path, SPROF_OUTPUT_RECORDING, error))
        return writer;
    sprof_writer_close(writer);
    return NULL;
}

static void put_position(struct sprof_writer *writer)
{
    struct sprof_buffer body = {0};
    sprof_buffer_varint(&body, writer->sequence++);
    sprof_buffer_varint(&body, writer->epoch);
    sprof_buffer_varint(&body, writer->samples_written);
    for (int kind = 0; kind < SPROF_ENTRY_KIND_COUNT; kind++)
        if (kind != SPROF_ATTACHMENTS)
            sprof_buffer_varint(&body, writer->next_ids[kind]);
    sprof_put_item(&writer->payload, SPROF_ITEM_POSITION, &body);
    sprof_buffer_free(&body);
}

static void put_changed_texts(struct sprof_writer *writer)
{
    struct sprof_buffer *payload = &writer->payload;
    size_t start = payload->bytes.count;
    sprof_put_run_texts(payload, writer->run);
    if (payload->failed)
        return;
    uint64_t hash = XXH3_64bits(payload->bytes.items + start, payload->bytes.count - start);
    if (hash == writer->texts_hash)
        payload->bytes.count = start;
    writer->texts_hash = hash;
}

static bool write_payload(struct sprof_writer *writer, uint64_t samples, struct sprof_error *error)
{
    if (writer->payload.bytes.count > SPROF_MAX_CHUNK_SIZE)
        return sprof_fail(error,
                          "cannot write the recording: an entry is larger than a chunk's %d MiB",
                          SPROF_MAX_CHUNK_SIZE >> 20);
    if (!sprof_chunk_seal(writer->compressor, &writer->payload, &writer->sealed))
        return sprof_out_of_memory(error);
    size_t size = writer->sealed.bytes.count;
    writer->sealed.bytes.count = 0;
    return writer->outlet.take(writer->outlet.context, writer->sealed.bytes.items, size, samples,
                               error);
}

/* A large dictionary takes chunks of its own, ahead of the one with the samples. */
static bool write_chunks(struct sprof_writer *writer, bool last, struct sprof_error *error)
{
    if (writer->epoch != sprof_catalog_epoch(writer->catalog))
        start_epoch(writer);
    struct sprof_buffer *payload = &writer->payload;
    for (bool complete = false; !complete;) {
        payload->bytes.count = 0;
        put_position(writer);
        sprof_put_run_figures(payload, writer->run);
        put_changed_texts(writer);
        complete = sprof_put_dictionary(payload, writer->catalog, writer->next_ids,
                                        payload->bytes.count + CHUNK_TARGET_SIZE);
        uint64_t samples = complete ? writer->samples - writer->samples_written : 0;
        writer->samples_written += samples;
        if (complete)
            sprof_put_samples(payload, &writer->encoder);
        if (complete && last)
            sprof_put_item(payload, SPROF_ITEM_END, &(struct sprof_buffer){0});
        if (!write_payload(writer, samples, error))
            return false;
        writer->has_output = true;
    }
    return true;
}

static bool publish(struct sprof_writer *writer, struct sprof_error *error)
{
    return !writer->output.path || sprof_output_publish(&writer->output, error);
}

bool sprof_writer_flush(struct sprof_writer *writer, struct sprof_error *error)
{
    return write_chunks(writer, false, error) && publish(writer, error);
}

bool sprof_writer_finish(struct sprof_writer *writer, struct sprof_error *error)
{
    return write_chunks(writer, true, error) && publish(writer, error);
}

static bool take_sample(void *context, const struct sprof_sample *sample, struct sprof_error *error)
{
    struct sprof_writer *writer = context;
    sprof_encode_sample(&writer->encoder, sample);
    if (writer->encoder.body.failed)
        return sprof_out_of_memory(error);
    writer->samples++;
    return writer->encoder.body.bytes.count < CHUNK_TARGET_SIZE ||
           write_chunks(writer, false, error);
}

struct sprof_sink sprof_writer_sink(struct sprof_writer *writer)
{
    return (struct sprof_sink){writer, take_sample};
}

static void free_writer(struct sprof_writer *writer)
{
    sprof_output_close(&writer->output);
    ZSTD_freeCCtx(writer->compressor);
    sprof_sample_encoder_free(&writer->encoder);
    sprof_buffer_free(&writer->payload);
    sprof_buffer_free(&writer->sealed);
    free(writer);
}

void sprof_writer_close(struct sprof_writer *writer)
{
    if (!writer)
        return;
    struct sprof_error unused;
    if (writer->has_output)
        publish(writer, &unused);
    free_writer(writer);
}

void sprof_writer_discard(struct sprof_writer *writer)
{
    if (!writer)
        return;
    sprof_output_withdraw(&writer->output);
    free_writer(writer);
}
