#include "step/attempt.h"

#include <pthread.h>
#include <signal.h>

#include "step/burst.h"

#define TIMER_DELAY_NS 40000

static void *catch_and_step(void *context)
{
    struct sprof_burst *burst = context;
    struct sprof_tracee tracee;
    bool caught = sprof_tracee_catch(&tracee, burst->tid, TIMER_DELAY_NS);
    if (caught)
        sprof_burst_run(&tracee, 0, burst);
    sprof_tracee_release(&tracee);
    return caught ? burst : NULL;
}

bool attempt_burst(int32_t tid, struct sprof_burst *burst)
{
    sigset_t child;
    sigemptyset(&child);
    sigaddset(&child, SIGCHLD);
    pthread_sigmask(SIG_BLOCK, &child, NULL);
    burst->tid = tid;
    pthread_t thread;
    void *caught = NULL;
    if (pthread_create(&thread, NULL, catch_and_step, burst) == 0)
        pthread_join(thread, &caught);
    return caught != NULL;
}
