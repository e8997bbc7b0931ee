#include "export/pprof.h"

#include <libdeflate.h>

#include "analysis/states.h"
#include "export/format.h"
#include "export/pprof_tables.h"

enum {
    VALUES_AN_EVENT = 2,
    LABELS_A_SAMPLE = 3,
    COMPRESSION_LEVEL = 6,
    MAX_UNPACKED_SIZE = 16 << 20
};

struct encoder {
    const struct sprof_pprof_part *part;
    struct sprof_pprof_tables tables;
    Sprof__Pprof__Profile message;
};

static Sprof__Pprof__ValueType *value_type(struct sprof_pprof_tables *tables, const char *type,
                                           bool is_time)
{
    Sprof__Pprof__ValueType *value = sprof_pprof_alloc(tables, 1, sizeof(*value));
    if (value) {
        sprof__pprof__value_type__init(value);
        value->type = sprof_pprof_string(tables, type);
        value->unit = sprof_pprof_string(tables, is_time ? "nanoseconds" : "count");
    }
    return value;
}

static void set_types(struct encoder *encoder)
{
    const struct sprof_pprof_part *part = encoder->part;
    struct sprof_pprof_tables *tables = &encoder->tables;
    Sprof__Pprof__Profile *message = &encoder->message;
    message->sample_types =
        sprof_pprof_alloc(tables, VALUES_AN_EVENT * part->event_count, sizeof(void *));
    for (size_t i = 0; message->sample_types && i < part->event_count; i++) {
        const struct sprof_pprof_event *event = &part->events[i];
        Sprof__Pprof__ValueType *weight = value_type(
            tables, event->weight_type, sprof_profile_is_time(part->profile, event->event));
        message->sample_types[message->n_sample_types++] =
            value_type(tables, event->samples_type, false);
        message->sample_types[message->n_sample_types++] = weight;
        if (i != part->default_event || !weight)
            continue;
        struct sprof_cost kept = part->profile->events.items[event->event].kept;
        message->default_sample_type = weight->type;
        message->period_type = weight;
        message->period = (int64_t)(kept.count / SPROF_MAX(kept.samples, 1));
    }
}

static void set_times(struct encoder *encoder)
{
    const struct sprof_profile *profile = encoder->part->profile;
    Sprof__Pprof__Profile *message = &encoder->message;
    for (size_t i = 0; i < profile->recordings.count; i++) {
        const struct sprof_recording *recording = &profile->recordings.items[i];
        int64_t start = (int64_t)recording->start_ns.value;
        if (recording->run.tallies[SPROF_RUN_WALL_START_NS].known &&
            (message->time_ns == 0 || start < message->time_ns))
            message->time_ns = start;
        if (recording->start_ns.known && recording->end_ns.known)
            message->duration_ns = (int64_t)((uint64_t)message->duration_ns +
                                             recording->end_ns.value - recording->start_ns.value);
    }
    if (message->time_ns == 0)
        message->time_ns = (int64_t)encoder->part->stand_in_ns;
    if (message->time_ns != 0)
        message->time_ns = (int64_t)((uint64_t)message->time_ns + encoder->part->delay_ns);
}

static void set_comments(struct encoder *encoder)
{
    const struct sprof_summary *summary = encoder->part->summary;
    Sprof__Pprof__Profile *message = &encoder->message;
    size_t count = sprof_map_count(&summary->notes);
    message->comments = sprof_pprof_alloc(&encoder->tables, count, sizeof(*message->comments));
    for (size_t i = 0; message->comments && i < count; i++)
        message->comments[message->n_comments++] =
            sprof_pprof_string(&encoder->tables, sprof_summary_note(summary, i));
}

static void set_labels(struct sprof_pprof_tables *tables, Sprof__Pprof__Sample *sample,
                       const struct sprof_cell *cell, bool labels_threads)
{
    const struct sprof_catalog *catalog = tables->profile->catalog;
    bool has_state =
        sprof_catalog_attributes(catalog, cell->attributes)->values[SPROF_ATTRIBUTE_STATE];
    if (!labels_threads && !has_state)
        return;
    const struct sprof_thread *thread = sprof_catalog_thread(catalog, cell->thread);
    const char *const pairs[LABELS_A_SAMPLE][2] = {
        {"process", labels_threads ? thread->process_name : ""},
        {"thread", labels_threads ? thread->name : ""},
        {"state", has_state ? sprof_state_name(sprof_state_of(catalog, cell->attributes)) : ""}};
    Sprof__Pprof__Label *labels = sprof_pprof_alloc(tables, LABELS_A_SAMPLE, sizeof(*labels));
    sample->labels = sprof_pprof_alloc(tables, LABELS_A_SAMPLE, sizeof(void *));
    for (size_t i = 0; labels && sample->labels && i < LABELS_A_SAMPLE; i++) {
        if (!*pairs[i][1])
            continue;
        sprof__pprof__label__init(&labels[i]);
        labels[i].key = sprof_pprof_string(tables, pairs[i][0]);
        labels[i].text = sprof_pprof_string(tables, pairs[i][1]);
        sample->labels[sample->n_labels++] = &labels[i];
    }
}

static void set_locations(struct sprof_pprof_tables *tables, Sprof__Pprof__Sample *sample,
                          uint32_t stack)
{
    const struct sprof_catalog *catalog = tables->profile->catalog;
    sample->locations =
        sprof_pprof_alloc(tables, sprof_catalog_stack_depth(catalog, stack) + 1, sizeof(uint64_t));
    if (!sample->locations)
        return;
    for (struct sprof_frame_cursor at = sprof_frames_of(tables->profile, stack);
         sprof_next_frame(&at);)
        if (at.passed == 1)
            sample->locations[sample->n_locations++] = sprof_pprof_location(tables, at.stack);
}

static void add_cell(struct encoder *encoder, const struct sprof_cell *cell,
                     const struct sprof_cost *cost)
{
    const struct sprof_pprof_part *part = encoder->part;
    size_t index = 0;
    while (index < part->event_count && part->events[index].event != cell->event)
        index++;
    if (index == part->event_count)
        return;
    Sprof__Pprof__Sample *sample = sprof_pprof_alloc(&encoder->tables, 1, sizeof(*sample));
    int64_t *values =
        sprof_pprof_alloc(&encoder->tables, VALUES_AN_EVENT * part->event_count, sizeof(*values));
    if (!sample || !values)
        return;
    sprof__pprof__sample__init(sample);
    values[VALUES_AN_EVENT * index] = (int64_t)cost->samples;
    values[VALUES_AN_EVENT * index + 1] = (int64_t)cost->count;
    sample->values = values;
    sample->n_values = VALUES_AN_EVENT * part->event_count;
    set_locations(&encoder->tables, sample, cell->stack);
    set_labels(&encoder->tables, sample, cell, part->labels_threads);
    encoder->message.samples[encoder->message.n_samples++] = sample;
}

static bool pack(const Sprof__Pprof__Profile *message, struct sprof_pprof_bytes *bytes)
{
    bytes->sample_count = message->n_samples;
    bytes->plain_size = sprof__pprof__profile__get_packed_size(message);
    size_t bound = libdeflate_gzip_compress_bound(NULL, bytes->plain_size);
    uint8_t *plain = malloc(bytes->plain_size);
    bytes->gzipped = malloc(bound);
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(COMPRESSION_LEVEL);
    if (plain && bytes->gzipped && compressor)
        bytes->size = libdeflate_gzip_compress(
            compressor, plain, sprof__pprof__profile__pack(message, plain), bytes->gzipped, bound);
    libdeflate_free_compressor(compressor);
    free(plain);
    return bytes->size > 0;
}

bool sprof_pprof_encode(const struct sprof_pprof_part *part, struct sprof_pprof_bytes *bytes)
{
    *bytes = (struct sprof_pprof_bytes){0};
    struct encoder encoder = {.part = part, .message = SPROF__PPROF__PROFILE__INIT};
    struct sprof_pprof_tables *tables = &encoder.tables;
    sprof_pprof_tables_init(tables, part->profile);
    set_types(&encoder);
    set_times(&encoder);
    set_comments(&encoder);
    encoder.message.samples =
        sprof_pprof_alloc(tables, part->end_cell - part->first_cell, sizeof(void *));
    for (size_t i = part->first_cell; !tables->failed && i < part->end_cell; i++)
        add_cell(&encoder, &part->profile->cells.items[i].cell,
                 &part->profile->cells.items[i].cost);
    sprof_pprof_tables_attach(tables, &encoder.message);
    bool packed = !tables->failed && pack(&encoder.message, bytes);
    sprof_pprof_tables_clear(tables);
    return packed;
}

static Sprof__Pprof__Profile *unpack(const struct sprof_pprof_bytes *bytes)
{
    uint8_t *plain = malloc(MAX_UNPACKED_SIZE);
    struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();
    Sprof__Pprof__Profile *message = NULL;
    size_t size;
    if (plain && decompressor &&
        libdeflate_gzip_decompress(decompressor, bytes->gzipped, bytes->size, plain,
                                   MAX_UNPACKED_SIZE, &size) == LIBDEFLATE_SUCCESS)
        message = sprof__pprof__profile__unpack(NULL, size, plain);
    libdeflate_free_decompressor(decompressor);
    free(plain);
    return message;
}

bool sprof_pprof_swap_time(struct sprof_pprof_bytes *bytes, int64_t *time_ns)
{
    Sprof__Pprof__Profile *message = unpack(bytes);
    if (!message)
        return false;
    int64_t old_ns = message->time_ns;
    message->time_ns = *time_ns;
    *time_ns = old_ns;
    free(bytes->gzipped);
    *bytes = (struct sprof_pprof_bytes){0};
    bool packed = pack(message, bytes);
    sprof__pprof__profile__free_unpacked(message, NULL);
    return packed;
}

static bool write_pprof(const struct sprof_export_job *job, struct sprof_error *error)
{
    struct sprof_profile *profile = job->profile;
    struct sprof_arena arena = {0};
    size_t count = profile->events.count;
    struct sprof_pprof_event *events = sprof_arena_alloc(&arena, (count + 1) * sizeof(*events));
    bool ok = events != NULL;
    for (uint32_t i = 0; ok && i < count; i++) {
        const char *name = profile->events.items[i].name;
        events[i] =
            (struct sprof_pprof_event){i, sprof_arena_printf(&arena, "%s_samples", name), name};
        ok = events[i].samples_type != NULL;
    }
    struct sprof_pprof_part part = {.profile = profile,
                                    .summary = job->summary,
                                    .events = events,
                                    .event_count = count,
                                    .default_event = profile->lead_event,
                                    .end_cell = profile->cells.count,
                                    .labels_threads = true};
    struct sprof_pprof_bytes bytes = {0};
    ok = ok && sprof_pprof_encode(&part, &bytes);
    if (ok)
        fwrite(bytes.gzipped, 1, bytes.size, job->out);
    free(bytes.gzipped);
    sprof_arena_clear(&arena);
    return ok || sprof_out_of_memory(error);
}

const struct sprof_export_format sprof_export_pprof = {.name = "pprof",
                                                       .extensions = ".pprof .pb.gz",
                                                       .needs = {.threads = true},
                                                       .is_binary = true,
                                                       .write = write_pprof};
