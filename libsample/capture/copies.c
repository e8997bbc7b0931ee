#include "capture/copies.h"

#include <string.h>

#include "bpf/piece.h"
#include "counter/setup.h"
#include "unwind/arch.h"
#include "unwind/unwind.h"

_Static_assert(SPROF_COPY_PAGE_SIZE == SPROF_STACK_PAGE_SIZE, "the unwinder knows the same pages");
_Static_assert(SPROF_PIECE_REGISTERS == SPROF_REG_COUNT, "the unwinder gets all its registers");

enum {
    MOST_PROBE_COPIES = 1024
};

/* The stack that the next sample on one CPU is for, or the next of a probe in one thread. */
struct sprof_copy {
    int32_t tid; /* 0 once a sample has taken it */
    uint16_t flags;
    uint64_t registers[SPROF_PIECE_REGISTERS];
    uint32_t start;           /* the offset of the first valid byte */
    SPROF_VEC(uint8_t) bytes; /* from the bottom of the red zone */
    bool has_gaps;
    bool is_missing[SPROF_MAX_COPY_PAGES];
    uint64_t returns[SPROF_MAX_CHAIN];
    size_t return_count;
    SPROF_VEC(uint64_t) callchain; /* the sample's, with those added */
};

static void clear_list(sprof_copy_list *list)
{
    for (size_t i = 0; i < list->count; i++) {
        sprof_vec_free(&list->items[i].bytes);
        sprof_vec_free(&list->items[i].callchain);
    }
    sprof_vec_free(list);
}

void sprof_copies_clear(struct sprof_copies *copies)
{
    clear_list(&copies->by_cpu);
    clear_list(&copies->of_probes);
}

static size_t page_of(const struct sprof_copy *copy, uint64_t offset)
{
    uint64_t bottom = copy->registers[SPROF_PIECE_SP] - SPROF_RED_ZONE;
    return (bottom + offset) / SPROF_COPY_PAGE_SIZE - (bottom + copy->start) / SPROF_COPY_PAGE_SIZE;
}

static void begin_copy(struct sprof_copy *copy, int32_t tid, const struct sprof_piece_header *piece)
{
    if (copy->has_gaps)
        memset(copy->is_missing, 0, sizeof(copy->is_missing));
    copy->has_gaps = false;
    copy->tid = tid;
    copy->flags = piece->flags;
    memcpy(copy->registers, piece->registers, sizeof(copy->registers));
    /* A red zone that cannot be read is no gap: the copy starts above it. */
    copy->start = piece->offset > SPROF_RED_ZONE ? SPROF_RED_ZONE : piece->offset;
    copy->bytes.count = copy->start;
    copy->return_count = 0;
}

/* These are false when memory runs out. */

static bool add_bytes(struct sprof_copy *copy, size_t offset, const void *bytes, size_t size)
{
    size_t end = offset + size;
    if (offset < copy->bytes.count || end > SPROF_RED_ZONE + SPROF_MAX_BPF_COPY)
        return true;
    if (!sprof_vec_reserve(&copy->bytes, end))
        return false;
    for (size_t page = page_of(copy, copy->bytes.count); page < page_of(copy, offset); page++)
        copy->has_gaps = copy->is_missing[page] = true;
    memcpy(copy->bytes.items + offset, bytes, size);
    copy->bytes.count = end;
    return true;
}

static bool add_piece(struct sprof_copy *copy, const struct sprof_record *record)
{
    struct sprof_piece_header piece;
    struct sprof_cursor raw = sprof_cursor_over(record->sample.raw, record->sample.raw_size);
    const void *header = sprof_cursor_bytes(&raw, sizeof(piece));
    if (!header)
        return true;
    memcpy(&piece, header, sizeof(piece));
    if (piece.flags & SPROF_PIECE_IS_FIRST)
        begin_copy(copy, record->tid, &piece);
    const void *bytes = sprof_cursor_bytes(&raw, piece.size);
    if (!bytes || piece.size == 0 || record->tid != copy->tid)
        return true;
    if (!(piece.flags & SPROF_PIECE_IS_CHAIN))
        return add_bytes(copy, piece.offset, bytes, piece.size);
    copy->return_count = SPROF_MIN(piece.size / sizeof(uint64_t), SPROF_MAX_CHAIN);
    memcpy(copy->returns, bytes, copy->return_count * sizeof(uint64_t));
    return true;
}

/* Makes the callchain as the kernel would have. */
static bool give_chain(struct sprof_copy *copy, struct sprof_raw_sample *sample)
{
    const uint64_t opening[] = {(uint64_t)PERF_CONTEXT_USER, copy->registers[SPROF_PIECE_PC]};
    size_t count = sample->callchain_count + SPROF_COUNT_OF(opening) + copy->return_count;
    if (!sprof_vec_reserve(&copy->callchain, count))
        return false;
    uint64_t *end = mempcpy(copy->callchain.items, sample->callchain,
                            sample->callchain_count * sizeof(uint64_t));
    memcpy(mempcpy(end, opening, sizeof(opening)), copy->returns,
           copy->return_count * sizeof(uint64_t));
    sample->callchain = copy->callchain.items;
    sample->callchain_count = count;
    return true;
}

/* A sample whose pieces did not arrive stays without registers, and its stack is marked as cut. */
static bool give_stack(const struct sprof_copies *copies, struct sprof_copy *copy,
                       struct sprof_record *record)
{
    static const uint8_t nothing[1];
    struct sprof_raw_sample *sample = &record->sample;
    bool is_its_own = copy->tid != 0 && copy->tid == record->tid;
    copy->tid = 0;
    if (!is_its_own)
        return true;
    sample->register_abi =
        copy->flags & SPROF_PIECE_IS_32_BIT ? PERF_SAMPLE_REGS_ABI_32 : PERF_SAMPLE_REGS_ABI_64;
    sample->register_mask = copies->register_mask;
    sample->registers = copy->registers;
    sample->stack = nothing;
    sample->stack_is_short = !(copy->flags & SPROF_PIECE_IS_LIMITED);
    if (copy->bytes.count > SPROF_RED_ZONE) {
        sample->stack = copy->bytes.items + SPROF_RED_ZONE;
        sample->stack_size = copy->bytes.count - SPROF_RED_ZONE;
        sample->red_zone_size = SPROF_RED_ZONE - copy->start;
        sample->missing_pages = copy->has_gaps ? copy->is_missing : NULL;
    }
    return copy->return_count == 0 || give_chain(copy, sample);
}

static bool is_piece_of_probe(const struct sprof_record *record)
{
    struct sprof_piece_header piece = {0};
    if (record->sample.raw_size >= sizeof(piece))
        memcpy(&piece, record->sample.raw, sizeof(piece));
    return piece.flags & SPROF_PIECE_IS_OF_PROBE;
}

/* These two are NULL when memory runs out. */

static struct sprof_copy *copy_at(sprof_copy_list *list, size_t index)
{
    return index < list->count || sprof_vec_resize(list, index + 1) ? &list->items[index] : NULL;
}

/* A copy whose sample was lost is never taken, so the list is bounded. */
static struct sprof_copy *copy_of_thread(sprof_copy_list *list, int32_t tid)
{
    size_t unused = list->count;
    for (size_t i = list->count; i-- > 0;) {
        if (list->items[i].tid == tid)
            return &list->items[i];
        unused = list->items[i].tid == 0 ? i : unused;
    }
    return copy_at(list, unused < MOST_PROBE_COPIES ? unused : (size_t)tid % MOST_PROBE_COPIES);
}

static enum sprof_disposal check(void *context, struct sprof_event_record *taken,
                                 struct sprof_error *error)
{
    struct sprof_copies *copies = context;
    struct sprof_record *record = &taken->record;
    bool is_piece = taken->event == SPROF_STACK_OUTPUT;
    if (record->type != PERF_RECORD_SAMPLE || !(is_piece || taken->has_bpf_copy))
        return SPROF_KEEP;
    struct sprof_copy *copy = (is_piece ? is_piece_of_probe(record) : taken->is_from_probe)
                                  ? copy_of_thread(&copies->of_probes, record->tid)
                                  : copy_at(&copies->by_cpu, record->cpu);
    if (!copy || !(is_piece ? add_piece(copy, record) : give_stack(copies, copy, record)))
        return sprof_filter_out_of_memory(error);
    return is_piece ? SPROF_DISCARD : SPROF_KEEP;
}

struct sprof_filter sprof_copies_filter(struct sprof_copies *copies)
{
    copies->register_mask = sprof_unwind_register_mask();
    return (struct sprof_filter){copies, check};
}
