/* Spreads work over a few threads. */
#ifndef SPROF_RESOLVE_WORKERS_H
#define SPROF_RESOLVE_WORKERS_H

#include <stddef.h>

/* Runs `work` on this thread and on others, at most one for each job, and waits for them. Each run
 * must take jobs until none is left, since there may be no other. */
void sprof_run_workers(size_t job_count, void *(*work)(void *context), void *context);

#endif
