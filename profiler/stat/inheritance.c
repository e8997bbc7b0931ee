#include "stat/inheritance.h"

#include <pthread.h>
#include <signal.h>
#include <sys/resource.h>

#include "support/vec.h"

/* Those that catch_stop_signals changes. */
static const int signals[] = {SIGPIPE, SIGXFSZ, SIGCHLD};

static struct sigaction actions[SPROF_COUNT_OF(signals)];
static sigset_t blocked;
static struct rlimit descriptors;

static void restore(void)
{
    for (size_t i = 0; i < SPROF_COUNT_OF(signals); i++)
        sigaction(signals[i], &actions[i], NULL);
    sigprocmask(SIG_SETMASK, &blocked, NULL);
    setrlimit(RLIMIT_NOFILE, &descriptors);
}

bool freeze_inheritance(void)
{
    for (size_t i = 0; i < SPROF_COUNT_OF(signals); i++)
        sigaction(signals[i], NULL, &actions[i]);
    sigprocmask(SIG_SETMASK, NULL, &blocked);
    getrlimit(RLIMIT_NOFILE, &descriptors);
    return pthread_atfork(NULL, NULL, restore) == 0;
}
