/* Settles which events to open and how, by trying them on sprof itself. */
#ifndef SPROF_EVENT_PLAN_H
#define SPROF_EVENT_PLAN_H

#include "event/request.h"
#include "event/system.h"
#include "sprof/recorder.h"

/* A zeroed plan is empty. */
struct sprof_plan {
    sprof_event_requests events; /* with final attrs, in the order of the run's events */
    /* When single threads are sampled, the others still change the mappings. This event follows
     * them all. Otherwise the first event does, and this is unused. */
    struct perf_event_attr tracker;
    sprof_cpu_list cpus;
};

/* Adds the events to `run`, with a note for each fallback that changes what is measured. */
bool sprof_plan_make(struct sprof_plan *plan, const struct sprof_system *system,
                     const struct sprof_record_options *options, struct sprof_run *run,
                     struct sprof_error *error);

/* The first step of a plan: the events that the user named, if any. */
bool sprof_plan_parse(struct sprof_plan *plan, const struct sprof_record_options *options,
                      struct sprof_error *error);

void sprof_plan_clear(struct sprof_plan *plan);

#endif
