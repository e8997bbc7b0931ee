/* Reads the records of one kernel ring in place. It makes no system call, so any memory will do. */
#ifndef SPROF_COUNTER_RING_H
#define SPROF_COUNTER_RING_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>

struct sprof_ring {
    struct perf_event_mmap_page *control;
    const uint8_t *data;
    uint64_t size; /* a power of two */
    uint64_t head; /* as of the last refresh */
    uint64_t tail;
    uint8_t *joined; /* holds a record that wraps round the end */
};

/* False when memory runs out. */
bool sprof_ring_init(struct sprof_ring *ring, struct perf_event_mmap_page *control,
                     const void *data, uint64_t size);
void sprof_ring_clear(struct sprof_ring *ring);

/* Makes the records written so far visible to sprof_ring_peek. */
void sprof_ring_refresh(struct sprof_ring *ring);

/* From 0 to 1, with the records written since the last refresh. */
double sprof_ring_fullness(const struct sprof_ring *ring);

/* The oldest record, in one piece and valid until it is popped. NULL when there is none. */
const struct perf_event_header *sprof_ring_peek(struct sprof_ring *ring);

/* Gives the space of the record just peeked back to the kernel. */
void sprof_ring_pop(struct sprof_ring *ring, const struct perf_event_header *record);

#endif
