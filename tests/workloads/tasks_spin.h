#ifndef SPROF_TESTS_TASKS_SPIN_H
#define SPROF_TESTS_TASKS_SPIN_H

#include <time.h>

static inline long thread_time_us(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

/* Uses that much CPU time, nearly all of it in the caller. */
static inline __attribute__((always_inline)) void spin_ms(long ms)
{
    for (long end = thread_time_us() + ms * 1000; thread_time_us() < end;)
        for (int i = 0; i < 200000; i++)
            __asm__ volatile("");
}

#endif
