/* A workload with three hot spots: one of time, one of cache misses and one of branch misses. */
#ifndef SPROF_PROFILER_SELF_TEST_WORKLOAD_H
#define SPROF_PROFILER_SELF_TEST_WORKLOAD_H

#include <stdbool.h>
#include <stdint.h>

/* The option of sprof doctor that runs it. */
#define WORKLOAD_OPTION "workload"

/* Exported names survive strip. */
#define NAMED_IN_PROFILES __attribute__((visibility("default"), noinline))

enum hot_spot {
    HOT_COMPUTE,
    HOT_CACHE,
    HOT_BRANCH,
    HOT_SPOT_COUNT
};

struct workload;

struct phase {
    const char *function;
    void (*run)(struct workload *workload);
    unsigned percent; /* of the CPU time */
};

extern const struct phase phases[HOT_SPOT_COUNT];

NAMED_IN_PROFILES void self_test_compute(struct workload *workload);
NAMED_IN_PROFILES void self_test_miss_cache(struct workload *workload);
NAMED_IN_PROFILES void self_test_miss_branches(struct workload *workload);

/* Calls the three for their shares of a fixed CPU time. False when memory runs out. */
NAMED_IN_PROFILES bool self_test_workload(uint64_t memory_size);

#endif
