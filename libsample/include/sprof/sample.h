/* A sample as everything after the unwinder sees it, whatever its source. */
#ifndef SPROF_SAMPLE_H
#define SPROF_SAMPLE_H

#include <stdbool.h>
#include <stdint.h>

#include "sprof/error.h"

#ifdef __cplusplus
extern "C" {
#endif

#define SPROF_UNKNOWN_CPU UINT32_MAX
#define SPROF_MAX_BRANCHES 4096

/* Stored in recordings: add, never renumber. With neither of the first two, prediction is unknown.
 */
enum sprof_branch_flag {
    SPROF_BRANCH_PREDICTED = 1 << 0,
    SPROF_BRANCH_MISPREDICTED = 1 << 1,
    SPROF_BRANCH_AFTER_GAP =
        1 << 2, /* branches are missing between the next older entry and this */
    SPROF_BRANCH_IN_TRANSACTION = 1 << 3,
    SPROF_BRANCH_ABORTED = 1 << 4,
};

struct sprof_branch {
    uint32_t edge;   /* a catalog id */
    uint16_t cycles; /* since the next older entry; 0: unknown */
    uint8_t flags;
    uint8_t type; /* PERF_BR_*; 0: unknown */
};

#define SPROF_CACHE_LINE_SIZE 64

/* The facts of an access that vary too much to be attributes. Each is 0 when unknown. */
struct sprof_sample_data {
    uint64_t elf_addr; /* in the binary that the attributes name */
    /* Like an address, but its cache line has a scrambled number. So it tells which accesses share
     * a line, and nothing of where that is. */
    uint64_t scrambled_addr;
    uint64_t latency; /* in cycles */
};

struct sprof_sample {
    uint64_t time_ns;
    uint64_t weight; /* the occurrences that it stands for */
    uint32_t event;  /* an index in the run's events */
    uint32_t thread; /* a catalog id */
    uint32_t stack;  /* a catalog id; never the empty stack */
    uint32_t cpu;
    bool exact_ip; /* the hardware vouches for the sampled instruction */
    uint32_t branch_count;
    const struct sprof_branch *branches; /* newest first; valid during the call only */
    uint32_t attributes;                 /* a catalog id */
    struct sprof_sample_data data;
};

/* Takes samples in time order. Returning false stops their source, with the sink's error. */
struct sprof_sink {
    void *context;
    bool (*take)(void *context, const struct sprof_sample *sample, struct sprof_error *error);
};

#ifdef __cplusplus
}
#endif

#endif
