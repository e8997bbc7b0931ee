/* Puts records in time order. perf drains one ring after another and marks the end of each round,
 * so nothing that is yet to come is older than the round before last. */
#ifndef SPROF_IMPORT_ORDER_H
#define SPROF_IMPORT_ORDER_H

#include <linux/perf_event.h>

#include "sprof/error.h"
#include "support/vec.h"

struct sprof_queued {
    uint64_t time_ns;
    uint64_t number; /* keeps records of one time in the file's order */
    struct sprof_time_order_block *block;
    uint32_t offset;
    uint32_t source;
};

/* Set the first two fields and zero the rest. */
struct sprof_time_order {
    void *context;
    /* `time_ns` never goes back: a record that came too late gets the time reached. */
    bool (*deliver)(void *context, const struct perf_event_header *header, uint32_t source,
                    uint64_t time_ns, struct sprof_error *error);

    SPROF_VEC(struct sprof_queued) queue;
    bool unsorted;
    uint64_t pushed;
    uint64_t newest_ns;
    uint64_t last_round_ns;
    uint64_t delivered_ns;
    struct sprof_time_order_block *filling;
    struct sprof_time_order_block *spare;
    size_t blocks_in_use;
};

/* Copies the record. Where rounds are missing or huge, it delivers the oldest to bound memory. */
bool sprof_time_order_push(struct sprof_time_order *order, const struct perf_event_header *header,
                           uint32_t source, uint64_t time_ns, struct sprof_error *error);
bool sprof_time_order_end_round(struct sprof_time_order *order, struct sprof_error *error);
bool sprof_time_order_finish(struct sprof_time_order *order, struct sprof_error *error);
void sprof_time_order_clear(struct sprof_time_order *order);

#endif
