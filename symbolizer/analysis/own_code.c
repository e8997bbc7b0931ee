#include "analysis/own_code.h"

static bool keep_own_frames(struct sprof_own_code *own, struct sprof_place *place)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < place->frame_count; i++)
        count += sprof_is_own(&own->ownership, &place->frames[i]);
    if (count > 0 && count < place->frame_count) {
        struct sprof_frame *kept = sprof_arena_alloc(&own->frames, count * sizeof(*kept));
        if (!kept || own->ownership.failed)
            return false;
        for (uint32_t i = 0, next = 0; i < place->frame_count; i++) {
            if (sprof_is_own(&own->ownership, &place->frames[i]))
                kept[next++] = place->frames[i];
        }
        place->frames = kept;
    }
    place->frame_count = count;
    return true;
}

bool sprof_own_code_update(struct sprof_own_code *own, const struct sprof_resolver *resolver)
{
    const struct sprof_catalog *catalog = own->ownership.catalog;
    while (catalog && own->places.count < sprof_catalog_count(catalog, SPROF_LOCATIONS)) {
        struct sprof_place place = *sprof_resolver_place(resolver, (uint32_t)own->places.count);
        if (!keep_own_frames(own, &place) || !sprof_vec_push(&own->places, place))
            return false;
    }
    return !own->ownership.failed;
}

bool sprof_own_code_init(struct sprof_own_code *own, struct sprof_catalog *catalog,
                         const struct sprof_resolver *resolver, struct sprof_strings own_dirs)
{
    *own = (struct sprof_own_code){.ownership = sprof_ownership_of(catalog, resolver, own_dirs)};
    uint32_t count = sprof_catalog_count(catalog, SPROF_STACKS);
    if (!sprof_own_code_update(own, resolver) || !sprof_vec_resize(&own->stacks, count))
        return false;
    uint32_t *shortened = own->stacks.items;
    for (uint32_t end = 0; end < SPROF_FIRST_STACK; end++)
        shortened[end] = end;
    for (uint32_t id = SPROF_FIRST_STACK; id < count; id++) {
        struct sprof_stack stack = *sprof_catalog_stack(catalog, id);
        stack.caller = shortened[stack.caller];
        shortened[id] = sprof_own_place(own, stack.location)
                            ? sprof_catalog_add_stack(catalog, stack)
                            : stack.caller;
        if (shortened[id] == SPROF_NO_ID)
            return false;
    }
    return true;
}

void sprof_own_code_clear(struct sprof_own_code *own)
{
    sprof_ownership_clear(&own->ownership);
    sprof_vec_free(&own->places);
    sprof_vec_free(&own->stacks);
    sprof_arena_clear(&own->frames);
}

uint32_t sprof_own_stack(const struct sprof_own_code *own, uint32_t stack)
{
    bool has_own_frame = stack < own->stacks.count && own->stacks.items[stack] >= SPROF_FIRST_STACK;
    return has_own_frame ? own->stacks.items[stack] : stack;
}

const struct sprof_place *sprof_own_place(const struct sprof_own_code *own, uint32_t location)
{
    bool has_own_frame =
        location < own->places.count && own->places.items[location].frame_count > 0;
    return has_own_frame ? &own->places.items[location] : NULL;
}
