/* The catalog's locations. */
#ifndef SPROF_MODEL_LOCATION_SET_H
#define SPROF_MODEL_LOCATION_SET_H

#include "model/id_index.h"
#include "sprof/catalog.h"
#include "support/vec.h"

#define SPROF_LOCATIONS_A_PAGE 1024

/* A zeroed one is empty. Locations are kept in pages, so that they never move. */
struct sprof_location_set {
    uint32_t count;
    SPROF_VEC(struct sprof_location *) pages;
    struct sprof_id_index index;
};

static inline struct sprof_location *sprof_location_at(const struct sprof_location_set *set,
                                                       uint32_t id)
{
    return &set->pages.items[id / SPROF_LOCATIONS_A_PAGE][id % SPROF_LOCATIONS_A_PAGE];
}

/* As sprof_catalog_add_location. */
uint32_t sprof_location_set_add(struct sprof_location_set *set, struct sprof_location location);
void sprof_location_set_clear(struct sprof_location_set *set);

#endif
