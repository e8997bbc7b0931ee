/* A plan that is made only to see what comes of it, and the survey of a machine built on that. */
#ifndef SPROF_EVENT_TRIAL_H
#define SPROF_EVENT_TRIAL_H

#include "event/plan.h"
#include "sprof/machine.h"

struct sprof_trial {
    bool opens;
    struct sprof_plan plan;
    struct sprof_run run;
    struct sprof_error refusal;
};

/* `events` is as -e takes it, or NULL for the default. Clear the trial afterwards. */
void sprof_trial_run(struct sprof_trial *trial, const struct sprof_system *system,
                     const char *events, struct sprof_record_options options);
void sprof_trial_clear(struct sprof_trial *trial);

/* The main event, or NULL if the trial was refused. */
const struct sprof_event *sprof_trial_event(const struct sprof_trial *trial);

/* The calls of sprof/machine.h, for any system. */
void sprof_list_events_of(const struct sprof_system *system, const char *pattern,
                          void (*take)(void *context, const struct sprof_listed_event *event),
                          void *context);
bool sprof_diagnose_system(const struct sprof_system *system,
                           void (*take)(void *context, const struct sprof_finding *finding),
                           void *context);

#endif
