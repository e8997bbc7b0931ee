/* Spins in a signal handler that has interrupted a leaf, whose caller is then known only from the
 * link register in the signal's context. */
#include <signal.h>
#include <unistd.h>

#include "frame.h"

static volatile sig_atomic_t handled;

FRAME void handler(int number, siginfo_t *information, void *context)
{
    (void)information;
    (void)context;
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
    /* The kernel writes the information at the stack pointer, so that its page is in memory. */
    sigaction(SIGALRM, &(struct sigaction){.sa_sigaction = handler, .sa_flags = SA_SIGINFO}, NULL);
    ualarm(2000, 0);
    _exit(caller());
}
