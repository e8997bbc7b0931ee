#include "event/trial.h"

#include <string.h>

void sprof_trial_run(struct sprof_trial *trial, const struct sprof_system *system,
                     const char *events, struct sprof_record_options options)
{
    *trial = (struct sprof_trial){0};
    options.event_lists = &events;
    options.event_list_count = events != NULL;
    trial->opens = sprof_plan_make(&trial->plan, system, &options, &trial->run, &trial->refusal);
}

void sprof_trial_clear(struct sprof_trial *trial)
{
    sprof_plan_clear(&trial->plan);
    sprof_run_clear(&trial->run);
}

const struct sprof_event *sprof_trial_event(const struct sprof_trial *trial)
{
    return trial->opens ? sprof_run_main_event(&trial->run) : NULL;
}

bool sprof_can_sample_levels(struct sprof_error *refusal)
{
    struct sprof_trial trial;
    sprof_trial_run(&trial, &sprof_this_system, NULL, (struct sprof_record_options){.data = true});
    bool can = trial.opens && sprof_event_uses_counter(&trial.plan.events.items[0].attr);
    *refusal = trial.refusal;
    for (uint32_t i = 0; trial.opens && i < trial.run.note_count; i++)
        if (strstr(trial.run.notes[i], "page-faults"))
            sprof_error_set(refusal, "%s", trial.run.notes[i]);
    sprof_trial_clear(&trial);
    return can;
}

bool sprof_can_sample(const char *events, struct sprof_error *refusal)
{
    struct sprof_trial trial;
    sprof_trial_run(&trial, &sprof_this_system, events, (struct sprof_record_options){0});
    *refusal = trial.refusal;
    sprof_trial_clear(&trial);
    return trial.opens;
}
