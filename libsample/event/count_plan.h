/* Settles a plan whose events are only counted, and which of them share a group. */
#ifndef SPROF_EVENT_COUNT_PLAN_H
#define SPROF_EVENT_COUNT_PLAN_H

#include "event/plan.h"
#include "sprof/counting.h"

/* As sprof_plan_make. An event that the kernel refuses stays in the plan, with its refusal and a
 * note, unless no event at all can be counted. The plan's tracker only keeps time. */
bool sprof_plan_counting(struct sprof_plan *plan, const struct sprof_system *system,
                         const struct sprof_counting_options *options, struct sprof_run *run,
                         struct sprof_error *error);

/* The first request of the same group and type of core, which may be the one at `index`. */
size_t sprof_group_leader(const sprof_event_requests *events, size_t index);

/* An ordinary user may not count context switches, but the scheduler tells anyone. */
bool sprof_is_left_to_scheduler(const struct sprof_event_request *request);

#endif
