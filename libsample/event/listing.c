#include <fnmatch.h>
#include <string.h>

#include "event/known_names.h"
#include "event/tracefs.h"
#include "event/trial.h"
#include "event/uprobe.h"

struct listing {
    const struct sprof_system *system;
    const char *pattern;
    void (*take)(void *context, const struct sprof_listed_event *event);
    void *context;
    bool has_tried_tracepoint;
    struct sprof_error tracepoint_refusal; /* empty if it opened */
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

/* Closing a tracepoint waits for every CPU, so the first stands for the thousands of others. */
static const char *refusal_of_tracepoints(struct listing *listing, const char *name)
{
    if (!listing->has_tried_tracepoint) {
        struct sprof_trial trial;
        sprof_trial_run(&trial, listing->system, name,
                        (struct sprof_record_options){.branches = SPROF_BRANCHES_NONE});
        if (!trial.opens)
            listing->tracepoint_refusal = trial.refusal;
        sprof_trial_clear(&trial);
        listing->has_tried_tracepoint = true;
    }
    return *listing->tracepoint_refusal.message ? listing->tracepoint_refusal.message : NULL;
}

static bool take_tracepoint(void *context, const char *name, const char *source,
                            const char *description)
{
    struct listing *listing = context;
    if (matches(listing->pattern, name, source))
        listing->take(listing->context,
                      &(struct sprof_listed_event){name, source, description,
                                                   refusal_of_tracepoints(listing, name)});
    return true;
}

/* Without a pattern, or without tracefs, one row stands for them all. */
static void list_tracepoints(struct listing *listing)
{
    const char *pattern = listing->pattern;
    if (pattern && !sprof_tracefs_obstacle(listing->system))
        sprof_visit_tracepoints(listing->system,
                                (struct sprof_name_visitor){listing, take_tracepoint});
    else if (!pattern || strcasecmp(pattern, SPROF_TRACEPOINT_SOURCE) == 0 ||
             strcasecmp(pattern, "sched") == 0 || sprof_looks_like_tracepoint(pattern))
        listing->take(
            listing->context,
            &(struct sprof_listed_event){"SUBSYSTEM:TRACEPOINT", SPROF_TRACEPOINT_SOURCE,
                                         "Events in the kernel; sprof list tracepoint names them",
                                         refusal_of_tracepoints(listing, "sched:sched_switch")});
}

void sprof_list_events_of(const struct sprof_system *system, const char *pattern,
                          void (*take)(void *context, const struct sprof_listed_event *event),
                          void *context)
{
    struct listing listing = {
        .system = system, .pattern = spelled_out(pattern), .take = take, .context = context};
    struct sprof_pmus pmus;
    /* Should memory run out, each trial says so. */
    sprof_pmus_read(&pmus, system);
    sprof_visit_known_names(&pmus, (struct sprof_name_visitor){&listing, try_name});
    try_name(&listing, SPROF_PROBE_FORM, "uprobe", "Calls of a function in a program or library");
    list_tracepoints(&listing);
    sprof_pmus_clear(&pmus);
}

void sprof_list_events(const char *pattern,
                       void (*take)(void *context, const struct sprof_listed_event *event),
                       void *context)
{
    sprof_list_events_of(&sprof_this_system, pattern, take, context);
}
