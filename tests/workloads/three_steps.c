/* Three functions that take 60 ms of CPU time each, of which one can be built to take longer.
 * Their assembly comments keep the compiler from merging them. */
#include "tasks_spin.h"

#ifndef SECOND_MS
#define SECOND_MS 60
#endif

static __attribute__((noinline)) void first(void)
{
    __asm__ volatile("/* first */");
    spin_ms(60);
}

static __attribute__((noinline)) void second(void)
{
    __asm__ volatile("/* second */");
    spin_ms(SECOND_MS);
}

static __attribute__((noinline)) void third(void)
{
    __asm__ volatile("/* third */");
    spin_ms(60);
}

int main(void)
{
    first();
    second();
    third();
    return 0;
}
