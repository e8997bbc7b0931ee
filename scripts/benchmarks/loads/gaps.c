/* Spins on the clock under 35 frames. Each line of input lists sampling periods in ns. It then
 * spins for a second, and prints a line for each period: the lengths of the gaps that began one and
 * two periods after others. Those are the samples, told apart from ticks and from other programs.
 */
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum {
    SPIN_NS = 1000000000,
    /* Many times a reading of the clock, and less than any interrupt. */
    SHORTEST_GAP_NS = 400,
    JITTER_NS = 8000,
    MAX_GAPS = 1 << 18,
    FRAMES = 35,
    FRAME_SIZE = 96
};

static struct {
    int64_t start_ns;
    int64_t length_ns;
} gaps[MAX_GAPS];

static int64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * SPIN_NS + now.tv_nsec;
}

static size_t find_gaps(void)
{
    size_t count = 0;
    int64_t last_ns = now_ns();
    for (int64_t end_ns = last_ns + SPIN_NS; last_ns < end_ns && count < MAX_GAPS;) {
        gaps[count].start_ns = last_ns;
        gaps[count].length_ns = now_ns() - last_ns;
        last_ns += gaps[count].length_ns;
        count += gaps[count].length_ns >= SHORTEST_GAP_NS;
    }
    return count;
}

static __attribute__((noinline)) size_t descend(int frames)
{
    volatile char frame[FRAME_SIZE] = {0};
    size_t count = frames > 0 ? descend(frames - 1) : find_gaps();
    return count + frame[0];
}

/* `at` only moves forward, so times must too. */
static bool gap_began_at(int64_t time_ns, size_t *at)
{
    while (gaps[*at].start_ns < time_ns - JITTER_NS)
        ++*at;
    return gaps[*at].start_ns <= time_ns + JITTER_NS;
}

static void print_periodic_gaps(size_t count, int64_t period_ns)
{
    for (size_t i = 0, one_before = 0, two_before = 0; i < count; i++)
        if (gap_began_at(gaps[i].start_ns - period_ns, &one_before) &&
            gap_began_at(gaps[i].start_ns - 2 * period_ns, &two_before))
            printf("%lld ", (long long)gaps[i].length_ns);
    putchar('\n');
}

int main(void)
{
    for (char line[256]; fgets(line, sizeof(line), stdin);) {
        size_t count = descend(FRAMES);
        char *rest = line;
        for (int64_t period_ns; (period_ns = strtoll(rest, &rest, 10)) > 0;)
            print_periodic_gaps(count, period_ns);
        fflush(stdout);
    }
    return 0;
}
