/* Control flow of every kind: a jump table, indirect calls, recursion, loops of varying length, and
 * a second phase that takes few of its branches. Usage: branchy ROUNDS */
#include <stdint.h>
#include <stdlib.h>

#define APART __attribute__((noinline))
/* Keeps the compiler from turning a branch into a conditional move. */
#define EFFECT(value) (sink += (value))

static volatile uint64_t sink;
static uint64_t state = 1;

static inline uint32_t next_random(void)
{
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(state >> 33);
}

APART static void often(void)
{
    EFFECT(3);
}

APART static void seldom(void)
{
    EFFECT(5);
}

static void (*volatile handlers[])(void) = {often, often, often, seldom};

APART static void dispatch(uint32_t choice)
{
    switch (choice % 8) { /* the jump table */
    case 0:
        sink ^= 0x55;
        break;
    case 1:
        sink *= 3; /* fall through */
    case 2:
        sink -= 7;
        break;
    case 3:
        sink <<= 1;
        break;
    case 4:
        sink >>= 2;
        break;
    case 5:
        sink |= choice;
        break;
    default:
        sink &= choice;
    }
}

APART static void descend(uint32_t depth)
{
    if (depth > 0)
        descend(depth - 1);
    EFFECT(depth);
}

APART static void target(void)
{
    EFFECT(1); /* the hot spot */
}

APART static void search(uint32_t length, uint32_t round)
{
    for (uint32_t i = 0; i < length; i++) /* the short loop */
        EFFECT(i);
    if (round % 4 == 0) /* one in four */
        seldom();       /* the rare call */
    target();
    EFFECT(2);
}

APART static void mixed_phase(uint32_t rounds)
{
    for (uint32_t round = 0; round < rounds; round++) {
        dispatch(next_random());
        handlers[round % 4](); /* three to one */
        descend(next_random() % 4);
        search(2 + next_random() % 3, round);
    }
}

APART static void checking_phase(uint32_t rounds)
{
    for (uint32_t round = 0; round < rounds; round++) {
        if (sink == 0x1234567) /* never */
            abort();
        if (sink == 0x2345678)
            exit(2);
        if (sink == 0x3456789)
            exit(3);
    }
}

int main(int argc, char **argv)
{
    uint32_t rounds = argc > 1 ? (uint32_t)strtoul(argv[1], NULL, 10) : 1000;
    mixed_phase(rounds);
    checking_phase(4 * rounds);
    return 0;
}
