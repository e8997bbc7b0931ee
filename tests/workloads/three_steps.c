/* Three functions that take 60 ms of CPU time each, of which one can be built to take longer. */
#include "tasks_spin.h"

#ifndef SECOND_MS
#define SECOND_MS 60
#endif

static __attribute__((noinline)) void first(void)
{
    spin_ms(60);
}

static __attribute__((noinline)) void second(void)
{
    spin_ms(SECOND_MS);
}

static __attribute__((noinline)) void third(void)
{
    spin_ms(60);
}

int main(void)
{
    first();
    second();
    third();
    return 0;
}
