#ifndef SPROF_SUPPORT_THREAD_H
#define SPROF_SUPPORT_THREAD_H

#include <pthread.h>
#include <signal.h>

/* pthread_create for a thread that takes no signal. Returns 0 or an error number. */
static inline int sprof_start_thread(pthread_t *thread, void *(*work)(void *), void *context)
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int cause = pthread_create(thread, NULL, work, context);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return cause;
}

/* Asks that the calling thread be woken on time. */
void sprof_ask_for_promptness(void);

#endif
