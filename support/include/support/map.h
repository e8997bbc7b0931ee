/* The project's hash map, over libiberty's hashtab: byte-string keys to fixed-size values.
 * Entries are numbered in order of insertion, so it also interns. A struct used as a key must
 * have no padding. */
#ifndef SPROF_SUPPORT_MAP_H
#define SPROF_SUPPORT_MAP_H

#include <stdint.h>

#include "support/vec.h"

struct sprof_map {
    size_t value_size;
    struct htab *table;
    SPROF_VEC(struct sprof_map_entry *) entries;
};

/* An empty map of `type` values. A zeroed map is an empty set, whose values have no size. */
#define SPROF_MAP_OF(type) ((struct sprof_map){.value_size = sizeof(type)})

/* Values and keys are 8-byte aligned and never move. NULL when the key is absent. */
void *sprof_map_find(const struct sprof_map *map, const void *key, size_t key_size);

/* Finds the key's value or adds a zeroed one. NULL when memory runs out. `added` may be NULL. */
void *sprof_map_put(struct sprof_map *map, const void *key, size_t key_size, bool *added);

/* Frees the entry; the last entry takes over its index. */
void sprof_map_remove(struct sprof_map *map, void *value);

static inline size_t sprof_map_count(const struct sprof_map *map)
{
    return map->entries.count;
}

void *sprof_map_at(const struct sprof_map *map, size_t index);
uint32_t sprof_map_index(const void *value);

/* The map's own copy of the key, with a NUL after it. */
const void *sprof_map_key(const void *value);

/* Frees every entry and leaves the map empty and usable. */
void sprof_map_clear(struct sprof_map *map);

#endif
