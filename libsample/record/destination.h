/* Where a live run's samples go: to files, or to a listener. */
#ifndef SPROF_RECORD_DESTINATION_H
#define SPROF_RECORD_DESTINATION_H

#include "sprof/recorder.h"

enum sprof_occasion {
    SPROF_DRAINED,      /* after each drain */
    SPROF_FLUSH_DUE,    /* about once a second */
    SPROF_ROTATION_DUE, /* in place of such a flush */
    SPROF_CATALOG_FULL, /* the catalog is about to be reset */
    SPROF_FINISHED,     /* no more samples will come; it may wait for its output */
    SPROF_ABANDONED,    /* likewise, after a failure; the catalog is not to be used */
};

/* The catalog that the samples refer to. A destination may reset it when it starts a file. */
struct sprof_lent_catalog {
    struct sprof_catalog *catalog;
    void *owner;
    /* As sprof_collector_save_symbols. The destination calls it before it passes the catalog on. */
    bool (*save_symbols)(void *owner, bool last, struct sprof_error *error);
};

/* The first member of each implementation. */
struct sprof_destination {
    bool (*take)(struct sprof_destination *self, const struct sprof_sample *sample,
                 struct sprof_error *error);
    /* Passes on what it has taken, as far as the occasion calls for. */
    bool (*commit)(struct sprof_destination *self, enum sprof_occasion occasion,
                   struct sprof_error *error);
    void (*close)(struct sprof_destination *self);

    /* As in sprof_record_progress. */
    uint64_t samples;
    uint64_t bytes;
    const char *trouble;
};

#endif
