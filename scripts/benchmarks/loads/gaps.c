/* Spins on the clock under 35 frames. For each line of input it spins for a second, and prints a
 * line with the start and the end of each gap in that time, in ns of CLOCK_MONOTONIC. */
#include <stdint.h>
#include <stdio.h>
#include <time.h>

enum {
    SPIN_NS = 1000000000,
    /* Many times a reading of the clock, and less than any interrupt. */
    SHORTEST_GAP_NS = 400,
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

int main(void)
{
    for (char line[16]; fgets(line, sizeof(line), stdin);) {
        size_t count = descend(FRAMES);
        for (size_t i = 0; i < count; i++)
            printf("%lld %lld ", (long long)gaps[i].start_ns,
                   (long long)gaps[i].start_ns + gaps[i].length_ns);
        putchar('\n');
        fflush(stdout);
    }
    return 0;
}
