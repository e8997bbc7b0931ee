/* Turns the hardware's branch entries into a sample's history. */
#ifndef SPROF_COLLECT_BRANCHES_H
#define SPROF_COLLECT_BRANCHES_H

#include "collect/locator.h"
#include "sprof/sample.h"

struct sprof_cached_edge {
    uint64_t from;
    uint64_t to;
    uint64_t maps_version;
    uint32_t epoch;
    uint32_t id_plus_one;
};

/* Set the first two fields, and zero the rest. */
struct sprof_history_builder {
    struct sprof_locator *locator;
    bool saves_memory; /* as in sprof_collector_options */
    struct sprof_branch branches[SPROF_MAX_BRANCHES];
    struct sprof_cached_edge (*cache)[2]; /* made for the first history; its owner frees it */
    unsigned cache_bits;
};

/* Sets the sample's branches, which last until the next call. `filter` is the event's
 * branch_sample_type. False when memory runs out. */
bool sprof_build_history(struct sprof_history_builder *builder, const struct sprof_process *process,
                         uint64_t filter, const struct sprof_raw_sample *raw,
                         struct sprof_sample *sample);

#endif
