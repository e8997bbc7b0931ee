#include "analysis/accesses.h"

static bool some_set_has(const struct sprof_catalog *catalog, enum sprof_attribute attribute,
                         uint64_t bits)
{
    for (uint32_t id = 0; id < sprof_catalog_count(catalog, SPROF_ATTRIBUTE_SETS); id++)
        if (sprof_catalog_attributes(catalog, id)->values[attribute] & bits)
            return true;
    return false;
}

bool sprof_has_data_addresses(const struct sprof_profile *profile)
{
    return some_set_has(profile->catalog, SPROF_ATTRIBUTE_DATA_KIND, UINT64_MAX);
}

bool sprof_has_levels(const struct sprof_profile *profile)
{
    return some_set_has(profile->catalog, SPROF_ATTRIBUTE_LEVEL, UINT64_MAX);
}

bool sprof_has_contention(const struct sprof_profile *profile)
{
    return some_set_has(profile->catalog, SPROF_ATTRIBUTE_ACCESS, SPROF_ACCESS_CONTENDED);
}

uint32_t sprof_data_event(const struct sprof_profile *profile)
{
    uint32_t first = SPROF_NO_ID;
    for (size_t i = 0; i < profile->cells.count; i++) {
        const struct sprof_cell *cell = &profile->cells.items[i].cell;
        const uint64_t *values =
            sprof_catalog_attributes(profile->catalog, cell->attributes)->values;
        if (values[SPROF_ATTRIBUTE_DATA_KIND] != SPROF_DATA_NONE)
            first = SPROF_MIN(first, cell->event);
    }
    return first == SPROF_NO_ID ? 0 : first;
}
