/* The pairs of generic events whose quotient means something. */
#ifndef SPROF_EVENT_RATIOS_H
#define SPROF_EVENT_RATIOS_H

#include "event/request.h"
#include "sprof/counting.h"

/* Finds the event that the one at `first` is divided by: it counts in the same modes, on the same
 * types of core. Both indexes are of an event's first part. NULL when there is none. */
const struct sprof_ratio *sprof_find_ratio(const sprof_event_requests *events, size_t first,
                                           size_t *base);

#endif
