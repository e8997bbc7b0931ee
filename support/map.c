#include "support/map.h"

#include <libiberty/hashtab.h>
#include <string.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
    FIRST_SLOTS = 31,
    ALIGNMENT = 8
};

/* The value follows the entry, and the key follows the value. */
struct sprof_map_entry {
    hashval_t hash;
    uint32_t index;
    uint32_t key_size;
    uint32_t key_offset;
};

struct probe {
    const void *key;
    size_t key_size;
    hashval_t hash;
};

static const struct sprof_map_entry *entry_of(const void *value)
{
    return (const struct sprof_map_entry *)value - 1;
}

static hashval_t hash_entry(const void *entry)
{
    return ((const struct sprof_map_entry *)entry)->hash;
}

static int entry_matches(const void *stored, const void *wanted)
{
    const struct sprof_map_entry *entry = stored;
    const struct probe *probe = wanted;
    return entry->hash == probe->hash && entry->key_size == probe->key_size &&
           memcmp(sprof_map_key(entry + 1), probe->key, probe->key_size) == 0;
}

static struct probe probe_for(const void *key, size_t key_size)
{
    return (struct probe){key, key_size, (hashval_t)XXH3_64bits(key, key_size)};
}

static void *find_probe(const struct sprof_map *map, const struct probe *probe)
{
    struct sprof_map_entry *entry =
        map->table ? htab_find_with_hash(map->table, probe, probe->hash) : NULL;
    return entry ? entry + 1 : NULL;
}

void *sprof_map_find(const struct sprof_map *map, const void *key, size_t key_size)
{
    struct probe probe = probe_for(key, key_size);
    return find_probe(map, &probe);
}

static void *add_probe(struct sprof_map *map, const struct probe *probe)
{
    if (!map->table)
        map->table = htab_create_alloc(FIRST_SLOTS, hash_entry, entry_matches, NULL, calloc, free);
    if (!map->table || probe->key_size > UINT32_MAX || map->entries.count == UINT32_MAX ||
        !sprof_vec_reserve(&map->entries, map->entries.count + 1))
        return NULL;

    size_t key_offset = (map->value_size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    struct sprof_map_entry *entry = malloc(sizeof(*entry) + key_offset + probe->key_size + 1);
    void **slot = entry ? htab_find_slot_with_hash(map->table, probe, probe->hash, INSERT) : NULL;
    if (!slot) {
        free(entry);
        return NULL;
    }
    *entry = (struct sprof_map_entry){probe->hash, (uint32_t)map->entries.count,
                                      (uint32_t)probe->key_size, (uint32_t)key_offset};
    char *value = memset(entry + 1, 0, key_offset);
    *(char *)mempcpy(value + key_offset, probe->key, probe->key_size) = '\0';
    *slot = entry;
    map->entries.items[map->entries.count++] = entry;
    return value;
}

void *sprof_map_put(struct sprof_map *map, const void *key, size_t key_size, bool *added)
{
    struct probe probe = probe_for(key, key_size);
    void *found = find_probe(map, &probe);
    void *value = found ? found : add_probe(map, &probe);
    if (added)
        *added = value != found;
    return value;
}

void sprof_map_remove(struct sprof_map *map, void *value)
{
    struct sprof_map_entry *entry = map->entries.items[sprof_map_index(value)];
    struct probe probe = {sprof_map_key(value), entry->key_size, entry->hash};
    htab_remove_elt_with_hash(map->table, &probe, probe.hash);
    struct sprof_map_entry *last = map->entries.items[--map->entries.count];
    last->index = entry->index;
    map->entries.items[entry->index] = last;
    free(entry);
}

void *sprof_map_at(const struct sprof_map *map, size_t index)
{
    return map->entries.items[index] + 1;
}

uint32_t sprof_map_index(const void *value)
{
    return entry_of(value)->index;
}

const void *sprof_map_key(const void *value)
{
    return (const char *)value + entry_of(value)->key_offset;
}

void sprof_map_clear(struct sprof_map *map)
{
    for (size_t i = 0; i < map->entries.count; i++)
        free(map->entries.items[i]);
    sprof_vec_free(&map->entries);
    if (map->table)
        htab_delete(map->table);
    map->table = NULL;
}
