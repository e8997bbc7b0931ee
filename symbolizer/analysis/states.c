#include "analysis/states.h"

const char *const sprof_state_names[] = {"running", "runnable", "lock",  "disk", "network",
                                         "sleep",   "child",    "other", NULL};

enum sprof_thread_state sprof_state_of(const struct sprof_catalog *catalog, uint32_t attributes)
{
    uint64_t state = sprof_catalog_attributes(catalog, attributes)->values[SPROF_ATTRIBUTE_STATE];
    return state == SPROF_STATE_NONE ? SPROF_STATE_RUNNING : (enum sprof_thread_state)state;
}

uint32_t sprof_wall_event(const struct sprof_profile *profile)
{
    for (uint32_t event = 0; event < profile->events.count; event++)
        if (sprof_profile_unit(profile, event) == SPROF_UNIT_WALL_NS)
            return event;
    return SPROF_NO_ID;
}
