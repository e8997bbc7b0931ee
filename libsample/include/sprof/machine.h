/* What this machine lets this user sample, found by trying it. */
#ifndef SPROF_MACHINE_H
#define SPROF_MACHINE_H

#include "sprof/error.h"

#define SPROF_PROBE_PREFIX "uprobe:"
#define SPROF_PROBE_FORM SPROF_PROBE_PREFIX "BINARY:FUNCTION"

/* The strings of what a callback takes last only for the call. */

struct sprof_listed_event {
    const char *name;   /* as -e takes it */
    const char *source; /* hardware, software, cache, or the name of a PMU or libpfm4 table */
    const char *description;
    const char *refusal; /* NULL when it can be sampled */
};

/* Lists the events whose name holds `pattern`, which may have wildcards, or whose source it is.
 * NULL matches all. */
void sprof_list_events(const char *pattern,
                       void (*take)(void *context, const struct sprof_listed_event *event),
                       void *context);

/* Whether the events, as -e takes them, can be sampled. */
bool sprof_can_sample(const char *events, struct sprof_error *refusal);

/* Whether the hardware can say which level of memory served an access. */
bool sprof_can_sample_levels(struct sprof_error *refusal);

enum sprof_health {
    SPROF_HEALTH_OK,
    SPROF_HEALTH_LIMITED,
    SPROF_HEALTH_MISSING,
};

struct sprof_finding {
    const char *topic;
    enum sprof_health health;
    const char *detail;
    const char *remedy; /* NULL when none is needed */
};

/* False when nothing at all can be sampled. */
bool sprof_diagnose(void (*take)(void *context, const struct sprof_finding *finding),
                    void *context);

#endif
