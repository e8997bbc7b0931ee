/* The kernel's tracepoints, whose ids only tracefs gives. */
#ifndef SPROF_EVENT_TRACEFS_H
#define SPROF_EVENT_TRACEFS_H

#include "event/names.h"
#include "event/system.h"

#define SPROF_TRACEPOINT_SOURCE "tracepoint"

/* Whether a name has the form SUBSYSTEM:TRACEPOINT. */
bool sprof_looks_like_tracepoint(const char *name);

/* Sets the type and config of `attr`. False when tracefs does not show that tracepoint. */
bool sprof_encode_tracepoint(const struct sprof_system *system, const char *name,
                             struct perf_event_attr *attr);

/* Why no tracepoint can be found, with the remedy; or NULL. */
const char *sprof_tracefs_obstacle(const struct sprof_system *system);

bool sprof_visit_tracepoints(const struct sprof_system *system, struct sprof_name_visitor visitor);

#endif
