#include "model/location_set.h"

#include <string.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

static bool make_room(struct sprof_location_set *set)
{
    if (set->count < set->pages.count * SPROF_LOCATIONS_A_PAGE)
        return true;
    struct sprof_location *page = malloc(SPROF_LOCATIONS_A_PAGE * sizeof(*page));
    if (page && set->count < INT32_MAX && sprof_vec_push(&set->pages, page))
        return true;
    free(page);
    return false;
}

uint32_t sprof_location_set_add(struct sprof_location_set *set, struct sprof_location location)
{
    if (location.module == SPROF_NO_ID || !make_room(set) || !sprof_id_index_make_room(&set->index))
        return SPROF_NO_ID;
    uint32_t hash = (uint32_t)XXH3_64bits(&location, sizeof(location));
    struct sprof_id_slot *slot = NULL;
    while ((slot = sprof_id_index_next(&set->index, hash, slot))->id_plus_one != 0)
        if (memcmp(sprof_location_at(set, slot->id_plus_one - 1), &location, sizeof(location)) == 0)
            return slot->id_plus_one - 1;
    *sprof_location_at(set, set->count) = location;
    sprof_id_index_fill(&set->index, slot, hash, set->count);
    return set->count++;
}

void sprof_location_set_clear(struct sprof_location_set *set)
{
    for (size_t i = 0; i < set->pages.count; i++)
        free(set->pages.items[i]);
    sprof_vec_free(&set->pages);
    sprof_id_index_clear(&set->index);
    set->count = 0;
}
