/* Usage: odds MILLIONS
 * Rounds with a branch that is taken one time in four, and an indirect call that goes to `often`
 * three times for each that goes to `seldom`. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define OUT_OF_LINE __attribute__((noinline, aligned(16)))

OUT_OF_LINE static uint64_t often(uint64_t sum)
{
    return sum * 3 + 1;
}

OUT_OF_LINE static uint64_t seldom(uint64_t sum)
{
    return sum ^ sum >> 7;
}

static uint64_t (*volatile const callees[4])(uint64_t) = {often, often, seldom, often};

/* In assembly, so that the compiler can neither invert the branch nor remove it. */
OUT_OF_LINE static uint64_t one_in_four(uint64_t sum, uint64_t random)
{
#if defined(__x86_64__)
    __asm__("test $3, %1; jz 1f; inc %0; 1:" : "+r"(sum) : "r"(random) : "cc");
#else
    sum += (random & 3) != 0;
#endif
    return sum;
}

OUT_OF_LINE static uint64_t play(long rounds)
{
    uint64_t state = 1;
    uint64_t sum = 0;
    for (long i = 0; i < rounds; i++) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        sum = callees[state >> 62](one_in_four(sum, state >> 50));
    }
    return sum;
}

int main(int argc, char **argv)
{
    long millions = argc > 1 ? strtol(argv[1], NULL, 10) : 1;
    printf("%llx\n", (unsigned long long)play(millions * 1000000));
    return 0;
}
