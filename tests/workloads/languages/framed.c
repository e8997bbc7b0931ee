/* main > step0 > ... > step11 > hot, for a build with frame pointers and no CFI. Each frame has a
 * buffer that it never writes, in which `litter` has left return addresses. */
#include <time.h>

#define NOINLINE __attribute__((noinline, aligned(16)))

NOINLINE static void litter(int depth)
{
    if (depth > 0)
        litter(depth - 1);
}

NOINLINE static void hot(void)
{
    for (volatile int i = 0; i < 2000000; i++)
        continue;
}

#define STEP(name, callee)                                                                         \
    NOINLINE static void name(void)                                                                \
    {                                                                                              \
        char unused[128];                                                                          \
        __asm__ volatile("" : : "r"(unused));                                                      \
        callee();                                                                                  \
    }

STEP(step11, hot)
STEP(step10, step11)
STEP(step9, step10)
STEP(step8, step9)
STEP(step7, step8)
STEP(step6, step7)
STEP(step5, step6)
STEP(step4, step5)
STEP(step3, step4)
STEP(step2, step3)
STEP(step1, step2)
STEP(step0, step1)

int main(void)
{
    while (clock() < CLOCKS_PER_SEC / 5) {
        litter(100);
        step0();
    }
    return 0;
}
