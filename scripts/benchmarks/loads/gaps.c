/* Spins on the clock. For each line of input it prints the ns that it was kept from running in each
 * of the next 20 tenths of a second. */
#include <stdint.h>
#include <stdio.h>
#include <time.h>

enum {
    SLICES = 20,
    SLICE_NS = 100000000,
    /* Ten times a reading of the clock, and less than any interrupt. */
    SHORTEST_GAP_NS = 400
};

static uint64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static uint64_t gaps_in_slice(void)
{
    uint64_t gaps_ns = 0;
    uint64_t last_ns = now_ns();
    for (uint64_t end_ns = last_ns + SLICE_NS; last_ns < end_ns;) {
        uint64_t step_ns = now_ns() - last_ns;
        gaps_ns += step_ns >= SHORTEST_GAP_NS ? step_ns : 0;
        last_ns += step_ns;
    }
    return gaps_ns;
}

int main(void)
{
    while (getchar() != EOF) {
        for (int i = 0; i < SLICES; i++)
            printf("%llu ", (unsigned long long)gaps_in_slice());
        putchar('\n');
        fflush(stdout);
    }
    return 0;
}
