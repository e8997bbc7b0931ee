/* Puts the records of several rings in time order, without moving them. */
#ifndef SPROF_CAPTURE_MERGE_H
#define SPROF_CAPTURE_MERGE_H

#include "counter/ring.h"
#include "decode/record.h"

struct sprof_merge {
    struct sprof_layout layout;
    struct sprof_ring *rings;
    size_t ring_count;
    struct sprof_merge_entry *heap; /* the oldest record of each ring that has one */
    size_t heap_count;
    uint64_t horizon_ns;
    uint64_t reached_ns;
};

/* `layout` is that of any event of the rings. False when memory runs out. */
bool sprof_merge_init(struct sprof_merge *merge, struct sprof_layout layout,
                      struct sprof_ring *rings, size_t ring_count);
void sprof_merge_clear(struct sprof_merge *merge);

/* Starts a round over the records up to `horizon_ns`; later ones stay in their rings. Pass a time
 * that has already been reached: whatever led to a record before it, such as the mapping of the
 * sampled code, is then in some ring too. */
void sprof_merge_begin(struct sprof_merge *merge, uint64_t horizon_ns);

/* The round's next record, or NULL. `time_ns` never goes back: a record that was still being
 * written when a later one was taken gets that one's time. */
const struct perf_event_header *sprof_merge_peek(struct sprof_merge *merge, uint64_t *time_ns);

/* Frees the record just peeked. */
void sprof_merge_pop(struct sprof_merge *merge);

#endif
