#include "self_test/workload.h"

#include <stdlib.h>

#include "support/clock.h"

#define MULTIPLIER UINT64_C(6364136223846793005)
#define NS_FOR_A_PERCENT SPROF_NS_PER_MS

enum {
    ROUNDS = 4,
    LINE_SIZE = 64,
    /* Each call takes a fraction of a millisecond. */
    COMPUTE_STEPS = 50000,
    CACHE_STEPS = 2000,
    BRANCH_STEPS = 15000
};

struct workload {
    uint64_t state;
    volatile uint8_t *memory;
    uint64_t line_mask;
    uint64_t line;
};

const struct phase phases[HOT_SPOT_COUNT] = {
    [HOT_COMPUTE] = {"self_test_compute", self_test_compute, 60},
    [HOT_CACHE] = {"self_test_miss_cache", self_test_miss_cache, 20},
    [HOT_BRANCH] = {"self_test_miss_branches", self_test_miss_branches, 20},
};

void self_test_compute(struct workload *workload)
{
    uint64_t state = workload->state;
    for (int step = 0; step < COMPUTE_STEPS; step++)
        state = (state ^ state >> 29) * MULTIPLIER + 1;
    workload->state = state;
}

/* Each address depends on the last load, and the walk visits every line before it repeats. */
void self_test_miss_cache(struct workload *workload)
{
    uint64_t line = workload->line;
    for (int step = 0; step < CACHE_STEPS; step++)
        line = (line * MULTIPLIER + workload->memory[line * LINE_SIZE]) & workload->line_mask;
    workload->line = line;
}

/* The volatile store keeps the compiler from doing without the branch. */
void self_test_miss_branches(struct workload *workload)
{
    uint64_t state = workload->state;
    for (int step = 0; step < BRANCH_STEPS; step++) {
        state = state * MULTIPLIER + 1;
        if (state >> 63)
            workload->memory[1] = 1;
    }
    workload->state = state;
}

bool self_test_workload(uint64_t memory_size)
{
    uint64_t lines = 1;
    while (lines < memory_size / LINE_SIZE)
        lines *= 2;
    uint8_t *memory = calloc(lines, LINE_SIZE);
    if (!memory)
        return false;
    struct workload workload = {.memory = memory, .line_mask = lines - 1};
    for (uint64_t line = 0; line < lines; line++)
        workload.memory[line * LINE_SIZE] = 1;

    uint64_t due_ns = sprof_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    for (int turn = 0; turn < ROUNDS * HOT_SPOT_COUNT; turn++) {
        const struct phase *phase = &phases[turn % HOT_SPOT_COUNT];
        due_ns += phase->percent * NS_FOR_A_PERCENT;
        while (sprof_clock_ns(CLOCK_THREAD_CPUTIME_ID) < due_ns)
            phase->run(&workload);
    }
    free(memory);
    return true;
}
