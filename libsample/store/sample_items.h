/* The item that holds a chunk's samples. */
#ifndef SPROF_STORE_SAMPLE_ITEMS_H
#define SPROF_STORE_SAMPLE_ITEMS_H

#include "sprof/run.h"
#include "sprof/sample.h"
#include "store/dictionary.h"

/* What a sample's differences are taken from. All zero at the start of an item. */
struct sprof_sample_base {
    uint64_t time_ns;
    uint64_t elf_addr;
    uint64_t weights[SPROF_MAX_EVENTS];
};

/* A zeroed one is empty. */
struct sprof_sample_encoder {
    struct sprof_buffer body;
    struct sprof_sample_base base;
    struct sprof_buffer sample;
    struct sprof_buffer extension;
};

void sprof_encode_sample(struct sprof_sample_encoder *encoder, const struct sprof_sample *sample);

/* Appends the item with the samples so far, and starts the next. */
void sprof_put_samples(struct sprof_buffer *out, struct sprof_sample_encoder *encoder);
void sprof_sample_encoder_free(struct sprof_sample_encoder *encoder);

struct sprof_sample_decoder {
    const struct sprof_dictionary *dictionary;
    const struct sprof_run *run;
    struct sprof_sink sink;
    bool skips_histories;
    uint64_t seen;
    uint64_t orphans; /* seen, but their leaf frame was defined in a damaged chunk */
    struct sprof_branch branches[SPROF_MAX_BRANCHES];
};

/* Hands the item's samples to the sink. */
enum sprof_item_result sprof_get_samples(struct sprof_item *item,
                                         struct sprof_sample_decoder *decoder,
                                         struct sprof_error *error);

#endif
