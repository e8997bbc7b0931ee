#include <fnmatch.h>
#include <string.h>

#include "event/known_names.h"
#include "event/trial.h"

struct listing {
    const struct sprof_system *system;
    const char *pattern;
    void (*take)(void *context, const struct sprof_listed_event *event);
    void *context;
};

static bool matches(const char *pattern, const char *name, const char *source)
{
    return !pattern || strcasestr(name, pattern) || fnmatch(pattern, name, FNM_CASEFOLD) == 0 ||
           strcasecmp(source, pattern) == 0;
}

/* perf's short names for two sources. */
static const char *spelled_out(const char *pattern)
{
    if (pattern && strcasecmp(pattern, "hw") == 0)
        return "hardware";
    return pattern && strcasecmp(pattern, "sw") == 0 ? "software" : pattern;
}

static bool try_name(void *context, const char *name, const char *source, const char *description)
{
    const struct listing *listing = context;
    if (!matches(listing->pattern, name, source))
        return true;
    struct sprof_trial trial;
    sprof_trial_run(&trial, listing->system, name,
                    (struct sprof_record_options){.branches = SPROF_BRANCHES_NONE});
    struct sprof_listed_event event = {name, source, description, NULL};
    const struct sprof_event *opened = sprof_trial_event(&trial);
    if (!opened)
        event.refusal = trial.refusal.message;
    else if (*opened->meaning != '\0')
        event.description = opened->meaning;
    listing->take(listing->context, &event);
    sprof_trial_clear(&trial);
    return true;
}

void sprof_list_events_of(const struct sprof_system *system, const char *pattern,
                          void (*take)(void *context, const struct sprof_listed_event *event),
                          void *context)
{
    struct listing listing = {system, spelled_out(pattern), take, context};
    struct sprof_pmus pmus;
    /* Should memory run out, each trial says so. */
    sprof_pmus_read(&pmus, system);
    sprof_visit_known_names(&pmus, (struct sprof_name_visitor){&listing, try_name});
    sprof_pmus_clear(&pmus);
}

void sprof_list_events(const char *pattern,
                       void (*take)(void *context, const struct sprof_listed_event *event),
                       void *context)
{
    sprof_list_events_of(&sprof_this_system, pattern, take, context);
}
