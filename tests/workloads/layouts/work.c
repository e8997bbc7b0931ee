/* work() calls outer(), which spins in step(), inlined into hot(), until 0.1 s of CPU time more has
 * been used. The tests build it in many ways. */
#include <time.h>

#define NOT_INLINED __attribute__((noinline))

void work(void);
void outer(clock_t end);
void hot(void);

static volatile unsigned sum;

static inline __attribute__((always_inline)) void step(unsigned count)
{
    for (unsigned i = 0; i < count; i++) {
        /* Gives the inlined code a second range. */
        if (__builtin_expect(sum == ~0U, 0))
            sum = (unsigned)clock();
        sum = i;
    }
}

NOT_INLINED void hot(void)
{
    sum = 0;
    step(1000000);
    sum = 1;
}

NOT_INLINED void outer(clock_t end)
{
    while (clock() < end)
        hot();
}

void work(void)
{
    outer(clock() + CLOCKS_PER_SEC / 10);
    sum = 2;
}
