/* Spends its time on one line, of a function that is inlined into `outer`. */
#include <stdint.h>

static volatile uint64_t sink;

static inline __attribute__((always_inline)) void inner(void)
{
    __asm__ volatile(".rept 64\nnop\n.endr");
}

static __attribute__((noinline)) void outer(void)
{
    for (uint64_t i = 0; i < 20000000; i++)
        inner();
}

int main(void)
{
    outer();
    return (int)sink;
}
