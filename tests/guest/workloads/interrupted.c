/* Spins in a signal handler that has interrupted a leaf, whose caller is then known only from the
 * link register in the signal's context. */
#include <signal.h>
#include <unistd.h>

#include "frame.h"

static volatile sig_atomic_t handled;

FRAME void handler(int number)
{
    RUN(20000000L);
    handled = number;
}

FRAME void leaf(void)
{
    while (!handled)
        continue;
}

FRAME int caller(void)
{
    leaf();
    return handled != SIGALRM;
}

int main(void)
{
    signal(SIGALRM, handler);
    ualarm(2000, 0);
    _exit(caller());
}
