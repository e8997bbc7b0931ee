#include "store/sample_items.h"

enum {
    BRANCH_FLAG_BITS = 8
};

/* Column by column, because edges repeat from sample to sample and cycles do not. */
static void put_branches(struct sprof_buffer *out, const struct sprof_sample *sample)
{
    const struct sprof_branch *branches = sample->branches;
    sprof_buffer_varint(out, sample->branch_count);
    for (uint32_t i = 0; i < sample->branch_count; i++)
        sprof_buffer_delta(out, i ? branches[i - 1].edge : 0, branches[i].edge);
    for (uint32_t i = 0; i < sample->branch_count; i++)
        sprof_buffer_varint(out,
                            (uint64_t)branches[i].type << BRANCH_FLAG_BITS | branches[i].flags);
    for (uint32_t i = 0; i < sample->branch_count; i++)
        sprof_buffer_varint(out, branches[i].cycles);
}

static void put_data(struct sprof_sample_encoder *encoder, const struct sprof_sample_data *data)
{
    if ((data->elf_addr | data->scrambled_addr | data->latency) == 0)
        return;
    sprof_buffer_delta(&encoder->extension, encoder->base.elf_addr, data->elf_addr);
    sprof_buffer_varint(&encoder->extension, data->scrambled_addr);
    sprof_buffer_varint(&encoder->extension, data->latency);
    sprof_put_item(&encoder->sample, SPROF_EXTENSION_DATA, &encoder->extension);
    encoder->base.elf_addr = data->elf_addr;
}

void sprof_encode_sample(struct sprof_sample_encoder *encoder, const struct sprof_sample *sample)
{
    struct sprof_buffer *out = &encoder->sample;
    struct sprof_sample_base *base = &encoder->base;
    sprof_buffer_varint(out, (uint64_t)sample->event << 1 | sample->exact_ip);
    sprof_buffer_varint(out, sample->thread);
    sprof_buffer_varint(out, (uint32_t)(sample->cpu + 1));
    sprof_buffer_delta(out, base->weights[sample->event], sample->weight);
    sprof_buffer_delta(out, base->time_ns, sample->time_ns);
    sprof_buffer_varint(out, sample->stack);
    base->weights[sample->event] = sample->weight;
    base->time_ns = sample->time_ns;
    if (sample->branch_count > 0) {
        put_branches(&encoder->extension, sample);
        sprof_put_item(out, SPROF_EXTENSION_BRANCHES, &encoder->extension);
    }
    if (sample->attributes != SPROF_NO_ATTRIBUTES) {
        sprof_buffer_varint(&encoder->extension, sample->attributes);
        sprof_put_item(out, SPROF_EXTENSION_ATTRIBUTES, &encoder->extension);
    }
    put_data(encoder, &sample->data);
    sprof_put_sized(&encoder->body, out);
}

void sprof_put_samples(struct sprof_buffer *out, struct sprof_sample_encoder *encoder)
{
    if (encoder->body.bytes.count == 0 && !encoder->body.failed)
        return;
    sprof_put_item(out, SPROF_ITEM_SAMPLES, &encoder->body);
    encoder->base = (struct sprof_sample_base){0};
}

void sprof_sample_encoder_free(struct sprof_sample_encoder *encoder)
{
    sprof_buffer_free(&encoder->body);
    sprof_buffer_free(&encoder->sample);
    sprof_buffer_free(&encoder->extension);
}

static uint32_t drop_lost_edges(struct sprof_branch *branches, uint64_t count)
{
    uint32_t kept = 0;
    for (uint64_t i = 0; i < count; i++) {
        if (branches[i].edge != SPROF_NO_ID)
            branches[kept++] = branches[i];
        else if (kept > 0)
            branches[kept - 1].flags |= SPROF_BRANCH_AFTER_GAP;
    }
    return kept;
}

static uint32_t get_branches(struct sprof_cursor *in, struct sprof_sample_decoder *decoder)
{
    struct sprof_branch *branches = decoder->branches;
    uint64_t count = sprof_cursor_varint(in);
    if (count > SPROF_MAX_BRANCHES || count > in->left) {
        sprof_cursor_fail(in);
        return 0;
    }
    for (uint64_t i = 0, edge = 0; i < count; i++) {
        edge = sprof_cursor_delta(in, edge);
        branches[i].edge = sprof_id_map_get(&decoder->dictionary->ids[SPROF_EDGES], edge, in);
    }
    for (uint64_t i = 0; i < count; i++) {
        uint64_t bits = sprof_cursor_varint(in);
        branches[i].flags = (uint8_t)bits;
        branches[i].type = (uint8_t)(bits >> BRANCH_FLAG_BITS);
    }
    for (uint64_t i = 0; i < count; i++)
        branches[i].cycles = (uint16_t)sprof_cursor_varint(in);
    return drop_lost_edges(branches, count);
}

static void get_fields(struct sprof_cursor *in, const struct sprof_sample_decoder *decoder,
                       struct sprof_sample_base *base, struct sprof_sample *sample)
{
    uint64_t event = sprof_cursor_varint(in);
    if (event >> 1 >= decoder->run->event_count) {
        sprof_cursor_fail(in);
        return;
    }
    sample->event = (uint32_t)(event >> 1);
    sample->exact_ip = event & 1;
    sample->thread =
        sprof_id_map_get(&decoder->dictionary->ids[SPROF_THREADS], sprof_cursor_varint(in), in);
    sample->cpu = (uint32_t)(sprof_cursor_varint(in) - 1);
    sample->weight = base->weights[sample->event] =
        sprof_cursor_delta(in, base->weights[sample->event]);
    sample->time_ns = base->time_ns = sprof_cursor_delta(in, base->time_ns);
    sample->stack = sprof_dictionary_stack(decoder->dictionary, sprof_cursor_varint(in), in);
}

/* Those of a damaged chunk are unknown. */
static uint32_t get_attributes(struct sprof_cursor *in, const struct sprof_dictionary *dictionary)
{
    uint32_t id =
        sprof_id_map_get(&dictionary->ids[SPROF_ATTRIBUTE_SETS], sprof_cursor_varint(in), in);
    return id == SPROF_NO_ID ? SPROF_NO_ATTRIBUTES : id;
}

static void get_data(struct sprof_cursor *in, struct sprof_sample_base *base,
                     struct sprof_sample_data *data)
{
    data->elf_addr = base->elf_addr = sprof_cursor_delta(in, base->elf_addr);
    data->scrambled_addr = sprof_cursor_varint(in);
    data->latency = sprof_cursor_varint(in);
}

/* False when one is too new. */
static bool get_extensions(struct sprof_cursor *in, struct sprof_sample_decoder *decoder,
                           struct sprof_sample_base *base, struct sprof_sample *sample)
{
    while (in->left > 0) {
        struct sprof_item extension = sprof_get_item(in);
        if (extension.type == SPROF_EXTENSION_BRANCHES)
            sample->branch_count =
                decoder->skips_histories ? 0 : get_branches(&extension.body, decoder);
        else if (extension.type == SPROF_EXTENSION_ATTRIBUTES)
            sample->attributes = get_attributes(&extension.body, decoder->dictionary);
        else if (extension.type == SPROF_EXTENSION_DATA)
            get_data(&extension.body, base, &sample->data);
        else if (extension.must_understand && !in->failed)
            return false;
        if (extension.body.failed)
            sprof_cursor_fail(in);
    }
    return true;
}

static enum sprof_item_result deliver(struct sprof_sample_decoder *decoder,
                                      struct sprof_sample *sample, struct sprof_error *error)
{
    static const struct sprof_thread unknown_thread = {-1, -1, "", ""};
    decoder->seen++;
    if (sample->stack < SPROF_FIRST_STACK) {
        decoder->orphans++;
        return SPROF_ITEM_OK;
    }
    if (sample->thread == SPROF_NO_ID)
        sample->thread = sprof_catalog_add_thread(decoder->dictionary->catalog, &unknown_thread);
    if (sample->thread == SPROF_NO_ID)
        return SPROF_ITEM_NO_MEMORY;
    return decoder->sink.take(decoder->sink.context, sample, error) ? SPROF_ITEM_OK
                                                                    : SPROF_ITEM_SINK_FAILED;
}

enum sprof_item_result sprof_get_samples(struct sprof_item *item,
                                         struct sprof_sample_decoder *decoder,
                                         struct sprof_error *error)
{
    struct sprof_sample_base base = {0};
    enum sprof_item_result result = SPROF_ITEM_OK;
    while (result == SPROF_ITEM_OK && item->body.left > 0) {
        struct sprof_cursor in = sprof_get_sized(&item->body);
        struct sprof_sample sample = {.branches = decoder->branches};
        get_fields(&in, decoder, &base, &sample);
        if (!get_extensions(&in, decoder, &base, &sample))
            result = SPROF_ITEM_TOO_NEW;
        else if (in.failed)
            sprof_cursor_fail(&item->body);
        else
            result = deliver(decoder, &sample, error);
    }
    return result;
}
