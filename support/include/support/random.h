/* Random numbers for timing, which differ from run to run. Each thread needs its own state. */
#ifndef SPROF_SUPPORT_RANDOM_H
#define SPROF_SUPPORT_RANDOM_H

#include <stdlib.h>

#include "support/clock.h"
#include "support/hash.h"

struct sprof_random {
    unsigned short state[3];
};

static inline struct sprof_random sprof_random_new(void)
{
    uint64_t seed = sprof_hash_slot(sprof_clock_ns(CLOCK_MONOTONIC), 48);
    return (struct sprof_random){
        {(unsigned short)seed, (unsigned short)(seed >> 16), (unsigned short)(seed >> 32)}};
}

static inline double sprof_random_between(struct sprof_random *random, double low, double high)
{
    return low + (high - low) * erand48(random->state);
}

#endif
