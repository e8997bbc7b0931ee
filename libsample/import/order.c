#include "import/order.h"

#include <string.h>

enum {
    BLOCK_SIZE = 256 << 10,
    /* Records that come in order are held only in case another ring's follow. */
    MAX_SORTED_BYTES = 32 << 20,
    MAX_UNSORTED_BYTES = 256 << 20
};

struct sprof_time_order_block {
    struct sprof_time_order_block *next_spare;
    uint32_t used;
    uint32_t references; /* its queued records, and one while it is being filled */
    _Alignas(uint64_t) uint8_t bytes[BLOCK_SIZE];
};

static void release(struct sprof_time_order *order, struct sprof_time_order_block *block)
{
    if (!block || --block->references > 0)
        return;
    block->next_spare = order->spare;
    order->spare = block;
    order->blocks_in_use--;
}

static bool start_block(struct sprof_time_order *order)
{
    struct sprof_time_order_block *block = order->spare ? order->spare : malloc(sizeof(*block));
    if (!block)
        return false;
    if (block == order->spare)
        order->spare = block->next_spare;
    block->used = 0;
    block->references = 1;
    release(order, order->filling);
    order->filling = block;
    order->blocks_in_use++;
    return true;
}

static int by_time(const void *left, const void *right)
{
    const struct sprof_queued *a = left;
    const struct sprof_queued *b = right;
    return a->time_ns != b->time_ns ? SPROF_COMPARE(a->time_ns, b->time_ns)
                                    : SPROF_COMPARE(a->number, b->number);
}

static bool deliver_oldest(struct sprof_time_order *order, size_t most, uint64_t up_to_ns,
                           struct sprof_error *error)
{
    if (order->unsorted)
        sprof_vec_sort(&order->queue, by_time);
    order->unsorted = false;
    struct sprof_queued *queue = order->queue.items;
    size_t count = 0;
    bool delivered = true;
    for (; delivered && count < most && queue[count].time_ns <= up_to_ns; count++) {
        const struct sprof_queued *next = &queue[count];
        order->delivered_ns = next->time_ns;
        delivered = order->deliver(order->context, (const void *)&next->block->bytes[next->offset],
                                   next->source, next->time_ns, error);
        release(order, next->block);
    }
    order->queue.count -= count;
    if (count > 0)
        memmove(queue, queue + count, order->queue.count * sizeof(*queue));
    return delivered;
}

static bool is_full(const struct sprof_time_order *order)
{
    size_t held =
        order->blocks_in_use * BLOCK_SIZE + order->queue.count * sizeof(struct sprof_queued);
    return held > (order->unsorted ? MAX_UNSORTED_BYTES : MAX_SORTED_BYTES);
}

bool sprof_time_order_push(struct sprof_time_order *order, const struct perf_event_header *header,
                           uint32_t source, uint64_t time_ns, struct sprof_error *error)
{
    uint32_t size = (header->size + 7U) & ~7U;
    if ((!order->filling || order->filling->used + size > BLOCK_SIZE) && !start_block(order))
        return sprof_out_of_memory(error);
    struct sprof_time_order_block *block = order->filling;
    time_ns = SPROF_MAX(time_ns, order->delivered_ns);
    if (!sprof_vec_push(&order->queue, (struct sprof_queued){time_ns, order->pushed++, block,
                                                             block->used, source}))
        return sprof_out_of_memory(error);
    memcpy(block->bytes + block->used, header, header->size);
    block->used += size;
    block->references++;
    order->unsorted |= time_ns < order->newest_ns;
    order->newest_ns = SPROF_MAX(order->newest_ns, time_ns);
    if (!is_full(order))
        return true;
    /* What stays is sorted for now, but has shown that it needs the larger limit. */
    bool was_unsorted = order->unsorted;
    bool delivered = deliver_oldest(order, (order->queue.count + 1) / 2, UINT64_MAX, error);
    order->unsorted = was_unsorted;
    return delivered;
}

bool sprof_time_order_end_round(struct sprof_time_order *order, struct sprof_error *error)
{
    uint64_t up_to_ns = order->last_round_ns;
    order->last_round_ns = order->newest_ns;
    return deliver_oldest(order, order->queue.count, up_to_ns, error);
}

bool sprof_time_order_finish(struct sprof_time_order *order, struct sprof_error *error)
{
    return deliver_oldest(order, order->queue.count, UINT64_MAX, error);
}

void sprof_time_order_clear(struct sprof_time_order *order)
{
    for (size_t i = 0; i < order->queue.count; i++)
        release(order, order->queue.items[i].block);
    release(order, order->filling);
    while (order->spare) {
        struct sprof_time_order_block *block = order->spare;
        order->spare = block->next_spare;
        free(block);
    }
    sprof_vec_free(&order->queue);
}
