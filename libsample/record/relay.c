#include "record/relay.h"

#include <stdlib.h>

#include "support/clock.h"

#define BATCH_INTERVAL_NS (100 * SPROF_NS_PER_MS)

struct relay {
    struct sprof_destination destination;
    const struct sprof_record_listener *listener;
    struct sprof_lent_catalog lent;
    const struct sprof_run *run;
    uint64_t batch_due_ns;
};

static bool take(struct sprof_destination *self, const struct sprof_sample *sample,
                 struct sprof_error *error)
{
    const struct sprof_sink *sink = &((struct relay *)self)->listener->sink;
    self->samples++;
    return sink->take(sink->context, sample, error);
}

static bool end_batch(const struct relay *relay, bool is_catalogs_last, struct sprof_error *error)
{
    const struct sprof_record_listener *listener = relay->listener;
    return relay->lent.save_symbols(relay->lent.owner, is_catalogs_last, error) &&
           listener->end_batch(listener->sink.context, relay->lent.catalog, relay->run, error);
}

static bool commit(struct sprof_destination *self, enum sprof_occasion occasion,
                   struct sprof_error *error)
{
    struct relay *relay = (struct relay *)self;
    if (occasion == SPROF_CATALOG_FULL || occasion == SPROF_FINISHED)
        return end_batch(relay, true, error);
    uint64_t now_ns = relay->run->tallies[SPROF_RUN_END_NS].value;
    if (occasion != SPROF_DRAINED || now_ns < relay->batch_due_ns)
        return true;
    relay->batch_due_ns = now_ns + BATCH_INTERVAL_NS;
    return end_batch(relay, false, error);
}

static void close_relay(struct sprof_destination *self)
{
    free(self);
}

struct sprof_destination *sprof_relay_open(const struct sprof_record_listener *listener,
                                           struct sprof_lent_catalog lent,
                                           const struct sprof_run *run, struct sprof_error *error)
{
    struct relay *relay = malloc(sizeof(*relay));
    if (!relay) {
        sprof_out_of_memory(error);
        return NULL;
    }
    *relay = (struct relay){.destination = {.take = take, .commit = commit, .close = close_relay},
                            .listener = listener,
                            .lent = lent,
                            .run = run};
    return &relay->destination;
}
