#ifndef SPROF_SUPPORT_CLOCK_H
#define SPROF_SUPPORT_CLOCK_H

#include <stdint.h>
#include <time.h>

#define SPROF_NS_PER_MS UINT64_C(1000000)
#define SPROF_NS_PER_S UINT64_C(1000000000)
/* Of a kernel with 100 ticks a second. */
#define SPROF_LONGEST_TICK_NS (10 * SPROF_NS_PER_MS)

static inline uint64_t sprof_timespec_ns(struct timespec time)
{
    return (uint64_t)time.tv_sec * SPROF_NS_PER_S + (uint64_t)time.tv_nsec;
}

static inline struct timespec sprof_ns_timespec(uint64_t ns)
{
    return (struct timespec){(time_t)(ns / SPROF_NS_PER_S), (long)(ns % SPROF_NS_PER_S)};
}

/* 0 when the clock does not exist, as that of a process that has gone. */
static inline uint64_t sprof_clock_ns(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return sprof_timespec_ns(now);
}

#endif
