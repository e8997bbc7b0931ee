#include "resolve/ranges.h"

bool sprof_ranges_add(struct sprof_ranges *ranges, struct sprof_range range)
{
    return range.start >= range.end || sprof_vec_push(&ranges->all, range);
}

static int winner_last(const void *left, const void *right)
{
    const struct sprof_range *a = left;
    const struct sprof_range *b = right;
    if (a->start != b->start)
        return SPROF_COMPARE(a->start, b->start);
    return a->rank != b->rank ? SPROF_COMPARE(a->rank, b->rank) : SPROF_COMPARE(b->value, a->value);
}

bool sprof_ranges_seal(struct sprof_ranges *ranges)
{
    sprof_vec_sort(&ranges->all, winner_last);
    struct sprof_ranges flat = {0};
    struct sprof_range *items = ranges->all.items;
    size_t count = ranges->all.count;
    /* The front of `items` doubles as the stack of ranges that are still open. */
    size_t open = 0;
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        uint64_t at = items[i].start;
        uint64_t next_start = i + 1 < count ? items[i + 1].start : UINT64_MAX;
        items[open++] = items[i];
        while (ok && open > 0 && at < next_start) {
            struct sprof_range piece = items[open - 1];
            if (piece.end <= next_start)
                open--;
            piece.start = at;
            piece.end = SPROF_MIN(piece.end, next_start);
            at = SPROF_MAX(at, piece.end);
            ok = sprof_ranges_add(&flat, piece);
        }
    }
    sprof_ranges_free(ranges);
    *ranges = flat;
    return ok;
}

static int locate(const void *key, const void *item)
{
    uint64_t address = *(const uint64_t *)key;
    const struct sprof_range *range = item;
    return address < range->start ? -1 : address >= range->end;
}

const struct sprof_range *sprof_ranges_find(const struct sprof_ranges *ranges, uint64_t address)
{
    if (ranges->all.count == 0)
        return NULL;
    return bsearch(&address, ranges->all.items, ranges->all.count, sizeof(struct sprof_range),
                   locate);
}

void sprof_ranges_free(struct sprof_ranges *ranges)
{
    sprof_vec_free(&ranges->all);
}
