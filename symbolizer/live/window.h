/* A window holds the most recent batches of samples, with its own copy of all that they refer to.
 * The recorder bounds its catalog by resetting it; an era is the time between two resets. */
#ifndef SPROF_LIVE_WINDOW_H
#define SPROF_LIVE_WINDOW_H

#include "live/mirror.h"
#include "sprof/resolver.h"
#include "sprof/run.h"
#include "sprof/sample.h"

enum {
    SPROF_MAX_ERAS = 3,
    SPROF_MAX_WINDOW_SAMPLES = 1 << 21
};

/* A sample, without what no live view shows. */
struct sprof_hit {
    uint64_t time_ns;
    uint64_t weight;
    uint32_t event;
    uint32_t thread;
    uint32_t stack;
    uint32_t attributes;
};

struct sprof_batch {
    uint64_t start_ns;
    uint64_t end_ns;
    uint64_t lost;
    uint64_t dropped;
    uint64_t burst_samples;
    SPROF_VEC(struct sprof_hit) hits;
};

struct sprof_era {
    uint32_t epoch;                        /* of the recorder's catalog */
    struct sprof_mirror mirror;            /* the recorder's catalog, in one of the era's own */
    struct sprof_mirror merged;            /* that one, in the window's */
    SPROF_VEC(struct sprof_batch) batches; /* oldest first */
};

/* Zeroed but for its length, it is empty. */
struct sprof_window {
    uint64_t length_ns;
    struct sprof_era eras[SPROF_MAX_ERAS]; /* oldest first */
    size_t era_count;
    size_t hit_count;
    struct sprof_run run; /* from its start, like the weights */
    double weights[SPROF_MAX_EVENTS];

    /* Of all eras together, once it is resolved. Both go with the oldest era. */
    struct sprof_catalog *catalog;
    struct sprof_resolver *resolver;
    uint32_t named_locations;   /* how many the resolver has seen */
    uint32_t named_attachments; /* likewise */
};

/* These three are false when memory runs out. */

/* Takes over the hits of `batch`, whose ids are those of `catalog`, and forgets what is too old. */
bool sprof_window_add(struct sprof_window *window, struct sprof_batch *batch,
                      const struct sprof_catalog *catalog, uint32_t epoch);
bool sprof_follow_run(struct sprof_run *copy, const struct sprof_run *run);
bool sprof_window_move(struct sprof_window *to, struct sprof_window *from);

/* Brings the catalog and the resolver up to date. */
bool sprof_window_resolve(struct sprof_window *window, const struct sprof_resolver_options *options,
                          struct sprof_error *error);

void sprof_window_forget_batches(struct sprof_window *window);
void sprof_window_clear(struct sprof_window *window);

#endif
