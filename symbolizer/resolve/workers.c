#include "resolve/workers.h"

#include <pthread.h>

enum {
    MAX_THREADS = 4
};

void sprof_run_workers(size_t job_count, void *(*work)(void *context), void *context)
{
    pthread_t helpers[MAX_THREADS - 1];
    size_t started = 0;
    while (started + 1 < job_count && started + 1 < MAX_THREADS &&
           pthread_create(&helpers[started], NULL, work, context) == 0)
        started++;
    work(context);
    while (started > 0)
        pthread_join(helpers[--started], NULL);
}
