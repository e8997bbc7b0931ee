/* Prints places in its own code along with their right names; see known_places.h. */
#include "known_places.h"

#include <stdlib.h>

static volatile int yes = 1;

INLINED void inner(const struct trail *outer)
{
    CALL(mark, outer);
}

INLINED void middle(const struct trail *outer)
{
    CALL(inner, outer);
    for (int i = 0; i < yes; i++) {
        CALL(mark, outer);
    }
}

/* Never called. With --gc-sections its DWARF stays, at address 0, and spans the live code. */
#define TEN_TIMES(code) code code code code code code code code code code
void discarded(const struct trail *trail);
void discarded(const struct trail *trail) // NOLINT(readability-function-size)
{
    TEN_TIMES(TEN_TIMES(TEN_TIMES(__asm__ volatile(".skip 16"); yes = 2;)))
    CALL(middle, trail);
}

void exported(void);
SEPARATE void exported(void)
{
    CALL(middle, NULL);
}

/* Follows `exported`, whose name it must not take when stripped. */
static SEPARATE void hidden(void)
{
    CALL(mark, NULL);
    CALL(inner, NULL);
}

static SEPARATE __attribute__((cold)) void complain(void)
{
    yes = 1;
}

/* gcc makes a clone of this for its constant argument, and moves the branch to a cold part. */
static SEPARATE void split(int step)
{
    CALL(mark, NULL);
    if (yes == step) {
        complain();
        CALL(mark, NULL);
    }
}

int main(void)
{
    exported();
    hidden();
    split(1);
    CALL(middle, NULL);
    return getenv("KNOWN_PLACES_FAIL") != NULL;
}
