/* An opened event as a recording describes it. */
#ifndef SPROF_EVENT_DESCRIBE_H
#define SPROF_EVENT_DESCRIBE_H

#include "event/request.h"
#include "sprof/run.h"

/* For live runs and imports alike. The result points to `name`. */
struct sprof_event sprof_describe_attr(const char *name, const struct perf_event_attr *attr);

/* Adds what only the plan knows. The result points into the request. */
struct sprof_event sprof_describe_request(enum sprof_vendor vendor,
                                          const struct sprof_event_request *request);

/* `frequency` is of the looks at each thread, or 0. */
struct sprof_event sprof_describe_wall_clock(uint64_t frequency);

#endif
