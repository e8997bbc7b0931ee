#ifndef SPROF_SUPPORT_WARM_H
#define SPROF_SUPPORT_WARM_H

#include <stddef.h>

/* Brings a table back into the CPU's cache after a sleep. Read in order it streams in, many times
 * quicker than by one miss for each look-up. A table that would not stay there is left alone. */
static inline void sprof_warm(const void *table, size_t size)
{
    enum {
        CACHE_LINE = 64,
        LARGEST_TABLE = 512 * 1024
    };
    for (size_t offset = 0; size <= LARGEST_TABLE && offset < size; offset += CACHE_LINE)
        (void)((const volatile char *)table)[offset];
}

#endif
