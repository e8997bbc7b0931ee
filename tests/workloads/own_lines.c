/* Spends known shares of its CPU time in library code, below marked lines of two files that are
 * both called work.cc: 50% sorting, 30% counting and 20% clearing. */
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

int main(void)
{
    repeat(sort_numbers, 200);
    repeat(count_words, 120);
    repeat(clear_memory, 80);
    return 0;
}
