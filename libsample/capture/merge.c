#include "capture/merge.h"

#include "support/vec.h"

struct sprof_merge_entry {
    uint64_t time_ns;
    const struct perf_event_header *record;
    struct sprof_ring *ring;
};

bool sprof_merge_init(struct sprof_merge *merge, struct sprof_layout layout,
                      struct sprof_ring *rings, size_t ring_count)
{
    *merge = (struct sprof_merge){.layout = layout,
                                  .rings = rings,
                                  .ring_count = ring_count,
                                  .heap = calloc(ring_count, sizeof(*merge->heap))};
    return merge->heap != NULL;
}

void sprof_merge_clear(struct sprof_merge *merge)
{
    free(merge->heap);
    *merge = (struct sprof_merge){0};
}

/* False when the ring has nothing more for this round. */
static bool load(const struct sprof_merge *merge, struct sprof_ring *ring,
                 struct sprof_merge_entry *entry)
{
    const struct perf_event_header *record = sprof_ring_peek(ring);
    if (!record)
        return false;
    *entry = (struct sprof_merge_entry){sprof_peek_time(&merge->layout, record), record, ring};
    return entry->time_ns <= merge->horizon_ns;
}

static void sift_down(struct sprof_merge *merge, size_t index)
{
    struct sprof_merge_entry *heap = merge->heap;
    struct sprof_merge_entry moving = heap[index];
    for (size_t child; (child = 2 * index + 1) < merge->heap_count; index = child) {
        if (child + 1 < merge->heap_count && heap[child + 1].time_ns < heap[child].time_ns)
            child++;
        if (moving.time_ns <= heap[child].time_ns)
            break;
        heap[index] = heap[child];
    }
    heap[index] = moving;
}

void sprof_merge_begin(struct sprof_merge *merge, uint64_t horizon_ns)
{
    merge->horizon_ns = horizon_ns;
    merge->heap_count = 0;
    for (size_t i = 0; i < merge->ring_count; i++) {
        sprof_ring_refresh(&merge->rings[i]);
        if (load(merge, &merge->rings[i], &merge->heap[merge->heap_count]))
            merge->heap_count++;
    }
    for (size_t i = merge->heap_count / 2; i-- > 0;)
        sift_down(merge, i);
}

const struct perf_event_header *sprof_merge_peek(struct sprof_merge *merge, uint64_t *time_ns)
{
    if (merge->heap_count == 0)
        return NULL;
    merge->reached_ns = SPROF_MAX(merge->reached_ns, merge->heap[0].time_ns);
    *time_ns = merge->reached_ns;
    return merge->heap[0].record;
}

void sprof_merge_pop(struct sprof_merge *merge)
{
    struct sprof_merge_entry *oldest = &merge->heap[0];
    sprof_ring_pop(oldest->ring, oldest->record);
    if (!load(merge, oldest->ring, oldest))
        *oldest = merge->heap[--merge->heap_count];
    sift_down(merge, 0);
}
