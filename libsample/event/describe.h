/* An opened event as a recording describes it. */
#ifndef SPROF_EVENT_DESCRIBE_H
#define SPROF_EVENT_DESCRIBE_H

#include "event/request.h"
#include "sprof/run.h"

/* What a generic event counts on a vendor's CPUs. "" when its name says it all. */
const char *sprof_event_meaning(enum sprof_vendor vendor, const struct perf_event_attr *attr);

/* The result points into the request. */
struct sprof_event sprof_describe_event(enum sprof_vendor vendor,
                                        const struct sprof_event_request *request);

#endif
