/* Settles which events to open and how, by trying them on sprof itself. */
#ifndef SPROF_EVENT_PLAN_H
#define SPROF_EVENT_PLAN_H

#include "event/branch_wish.h"
#include "event/request.h"

/* A zeroed plan is empty. */
struct sprof_plan {
    /* With final attrs, in the order of the run's events. */
    sprof_event_requests events;
    /* A dummy that reports the mappings, names and tasks of a thread and all that it starts, and
     * whose enabled time is their CPU time. */
    struct perf_event_attr tracker;
    sprof_cpu_list cpus;
    struct sprof_pmus pmus;
    struct sprof_branch_wish branches;
    int branch_refusal; /* the errno of an event that opened only without history, or 0 */
};

/* Adds the events to `run`, with a note for each fallback. `system` must outlive the plan. */
bool sprof_plan_make(struct sprof_plan *plan, const struct sprof_system *system,
                     const struct sprof_record_options *options, struct sprof_run *run,
                     struct sprof_error *error);

/* The first step of a plan: the events that the user named, if any. */
bool sprof_plan_parse(struct sprof_plan *plan, const struct sprof_system *system,
                      const struct sprof_record_options *options, struct sprof_error *error);

/* The second. */
bool sprof_plan_find_cpus(struct sprof_plan *plan, struct sprof_error *error);

/* Of the event whose first part is at `first`. */
bool sprof_plan_covers_all_cores(const struct sprof_plan *plan, size_t first);

/* An event that misses a type of core stays enabled while its task runs there, which would look
 * like multiplexing. This cuts its enabled time in the run down to the time that it ran. */
void sprof_plan_share_enabled_time(const struct sprof_plan *plan, struct sprof_run *run);

void sprof_plan_clear(struct sprof_plan *plan);

#endif
