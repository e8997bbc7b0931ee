/* Keeps samples in a temporary file, until the catalog that they refer to is fit to be written. */
#ifndef SPROF_PACK_HELD_SAMPLES_H
#define SPROF_PACK_HELD_SAMPLES_H

#include <stdio.h>

#include "sprof/sample.h"

/* A zeroed one is empty. */
struct sprof_held_samples {
    FILE *file;
    uint64_t count;
};

bool sprof_hold_sample(struct sprof_held_samples *held, const struct sprof_sample *sample,
                       struct sprof_error *error);
bool sprof_release_samples(struct sprof_held_samples *held, struct sprof_sink sink,
                           struct sprof_error *error);
void sprof_held_samples_clear(struct sprof_held_samples *held);

#endif
