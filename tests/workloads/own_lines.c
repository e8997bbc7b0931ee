/* Spends known shares of its CPU time in library code, below marked lines of two files that are
 * both called work.cc: 50% sorting, 30% counting and 20% clearing. Runs for 400 ms,
 * or for the milliseconds given. */
#include <stdlib.h>
#include <time.h>

void sort_numbers(void);
void count_words(void);
void clear_memory(void);

static long cpu_ms(void)
{
    return clock() / (CLOCKS_PER_SEC / 1000);
}

static void repeat(void (*work)(void), long ms)
{
    for (long end = cpu_ms() + ms; cpu_ms() < end;)
        work();
}

int main(int argc, char **argv)
{
    long ms = argc > 1 ? strtol(argv[1], NULL, 10) : 400;
    repeat(sort_numbers, ms * 5 / 10);
    repeat(count_words, ms * 3 / 10);
    repeat(clear_memory, ms * 2 / 10);
    return 0;
}
