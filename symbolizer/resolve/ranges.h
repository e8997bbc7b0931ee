/* Maps addresses to numbers. Add ranges, seal once, then search. A zeroed index is empty. */
#ifndef SPROF_RESOLVE_RANGES_H
#define SPROF_RESOLVE_RANGES_H

#include <stdint.h>

#include "support/vec.h"

struct sprof_range {
    uint64_t start;
    uint64_t end;
    uint32_t value;
    uint32_t rank;
};

struct sprof_ranges {
    SPROF_VEC(struct sprof_range) all;
};

/* Ignores an empty range. These two are false when memory runs out. */
bool sprof_ranges_add(struct sprof_ranges *ranges, struct sprof_range range);

/* Cuts away overlaps: the later start wins, then the higher rank, then the lower value. */
bool sprof_ranges_seal(struct sprof_ranges *ranges);

/* NULL when no range holds the address. */
const struct sprof_range *sprof_ranges_find(const struct sprof_ranges *ranges, uint64_t address);

void sprof_ranges_free(struct sprof_ranges *ranges);

#endif
