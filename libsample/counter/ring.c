#include "counter/ring.h"

#include <stdlib.h>
#include <string.h>

enum {
    CACHE_LINE_SIZE = 64,
    PREFETCH_SIZE = 2048
};

bool sprof_ring_init(struct sprof_ring *ring, struct perf_event_mmap_page *control,
                     const void *data, uint64_t size)
{
    *ring = (struct sprof_ring){.control = control,
                                .data = data,
                                .size = size,
                                .head = control->data_tail,
                                .tail = control->data_tail,
                                .joined = malloc(UINT16_MAX)};
    return ring->joined != NULL;
}

void sprof_ring_clear(struct sprof_ring *ring)
{
    free(ring->joined);
    *ring = (struct sprof_ring){0};
}

void sprof_ring_refresh(struct sprof_ring *ring)
{
    ring->head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
}

double sprof_ring_fullness(const struct sprof_ring *ring)
{
    uint64_t head = __atomic_load_n(&ring->control->data_head, __ATOMIC_RELAXED);
    return (double)(head - ring->tail) / (double)ring->size;
}

/* Another CPU wrote the ring, so every line misses the cache. Fetch what the next sample will need
 * while this one is unwound: its fields, the top of its stack, and the length at its end. */
static void prefetch_next(const struct sprof_ring *ring, uint64_t record_size)
{
    uint64_t next = ring->tail + record_size;
    if (next == ring->head || record_size < PREFETCH_SIZE)
        return;
    for (uint64_t i = 0; i < PREFETCH_SIZE; i += CACHE_LINE_SIZE)
        __builtin_prefetch(ring->data + ((next + i) & (ring->size - 1)), 0, 2);
    __builtin_prefetch(ring->data + ((next + record_size - 1) & (ring->size - 1)), 0, 2);
}

const struct perf_event_header *sprof_ring_peek(struct sprof_ring *ring)
{
    if (ring->tail == ring->head)
        return NULL;
    /* Records are 8-byte aligned, so a header never wraps. */
    uint64_t offset = ring->tail & (ring->size - 1);
    const struct perf_event_header *record = (const void *)(ring->data + offset);
    prefetch_next(ring, record->size);
    uint64_t to_end = ring->size - offset;
    if (record->size <= to_end)
        return record;
    memcpy(ring->joined, record, to_end);
    memcpy(ring->joined + to_end, ring->data, record->size - to_end);
    return (const void *)ring->joined;
}

void sprof_ring_pop(struct sprof_ring *ring, const struct perf_event_header *record)
{
    ring->tail += record->size;
    __atomic_store_n(&ring->control->data_tail, ring->tail, __ATOMIC_RELEASE);
}
