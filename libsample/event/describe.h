/* An opened event as a recording describes it. */
#ifndef SPROF_EVENT_DESCRIBE_H
#define SPROF_EVENT_DESCRIBE_H

#include "event/request.h"
#include "sprof/run.h"

/* The result points into the request. */
struct sprof_event sprof_describe_event(enum sprof_vendor vendor,
                                        const struct sprof_event_request *request);

#endif
