/* Hashing for the fixed-size caches on the path of each sample. */
#ifndef SPROF_SUPPORT_HASH_H
#define SPROF_SUPPORT_HASH_H

#include <stddef.h>
#include <stdint.h>

/* The key's place among 2^bits slots, by Fibonacci hashing. `bits` is from 1 to 63. */
static inline size_t sprof_hash_slot(uint64_t key, unsigned bits)
{
    return (size_t)((key * UINT64_C(0x9e3779b97f4a7c15)) >> (64 - bits));
}

#endif
