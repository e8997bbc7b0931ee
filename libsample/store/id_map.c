#include "store/id_map.h"

#include "sprof/catalog.h"

bool sprof_id_map_skip_to(struct sprof_id_map *map, uint64_t next)
{
    if (map->spans.count > 0 && next == map->next)
        return true;
    map->next = next;
    return sprof_vec_push(&map->spans, (struct sprof_id_span){next, map->ids.count});
}

bool sprof_id_map_add(struct sprof_id_map *map, uint32_t catalog_id)
{
    map->next++;
    return sprof_vec_push(&map->ids, catalog_id);
}

uint32_t sprof_id_map_get(const struct sprof_id_map *map, uint64_t file_id,
                          struct sprof_cursor *source)
{
    if (file_id >= map->next) {
        sprof_cursor_fail(source);
        return SPROF_NO_ID;
    }
    size_t after = sprof_vec_count_up_to(&map->spans, first, file_id);
    if (after == 0)
        return SPROF_NO_ID;
    const struct sprof_id_span *span = &map->spans.items[after - 1];
    size_t end = after < map->spans.count ? span[1].at : map->ids.count;
    uint64_t distance = file_id - span->first;
    return distance < end - span->at ? map->ids.items[span->at + distance] : SPROF_NO_ID;
}

void sprof_id_map_clear(struct sprof_id_map *map)
{
    sprof_vec_free(&map->ids);
    sprof_vec_free(&map->spans);
    map->next = 0;
}
