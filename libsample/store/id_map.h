/* Translates a file's ids of one kind into a catalog's. A damaged chunk leaves a hole. */
#ifndef SPROF_STORE_ID_MAP_H
#define SPROF_STORE_ID_MAP_H

#include <stdint.h>

#include "support/cursor.h"
#include "support/vec.h"

struct sprof_id_span {
    uint64_t first; /* a file id */
    size_t at;      /* where its catalog id is */
};

struct sprof_id_map {
    uint64_t next; /* the file id of the next entry */
    SPROF_VEC(uint32_t) ids;
    SPROF_VEC(struct sprof_id_span) spans;
};

/* Both are false when memory runs out. Skip to the first id before adding any; `next` only grows.
 */
bool sprof_id_map_skip_to(struct sprof_id_map *map, uint64_t next);
bool sprof_id_map_add(struct sprof_id_map *map, uint32_t catalog_id);

/* SPROF_NO_ID in a hole. An id that is not defined yet also fails `source`. */
uint32_t sprof_id_map_get(const struct sprof_id_map *map, uint64_t file_id,
                          struct sprof_cursor *source);

/* Leaves the map empty and usable. */
void sprof_id_map_clear(struct sprof_id_map *map);

#endif
