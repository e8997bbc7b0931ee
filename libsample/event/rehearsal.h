/* Runs an event on sprof itself for a moment, to learn what merely opening it cannot tell. */
#ifndef SPROF_EVENT_REHEARSAL_H
#define SPROF_EVENT_REHEARSAL_H

#include "event/request.h"

/* The `rehearse` of this system. */
int sprof_rehearse_here(void *context, const struct perf_event_attr *attr, int cpu,
                        uint64_t length_ns, struct sprof_rehearsal_result *reading);

/* Runs a request that opens, without taking samples, on a core of its type. False when it cannot,
 * as when sprof may not use those cores. */
bool sprof_rehearse(const struct sprof_system *system, const struct sprof_event_request *request,
                    uint64_t length_ns, struct sprof_rehearsal_result *reading);

#endif
