#include "live/mirror.h"

static uint32_t copy_entry(const struct sprof_mirror *mirror, const struct sprof_catalog *original,
                           enum sprof_entry_kind kind, uint32_t id)
{
    const uint32_t *modules = mirror->ids[SPROF_MODULES].items;
    switch (kind) {
    case SPROF_MODULES:
        return sprof_catalog_add_module(mirror->catalog, sprof_catalog_module(original, id));
    case SPROF_THREADS:
        return sprof_catalog_add_thread(mirror->catalog, sprof_catalog_thread(original, id));
    case SPROF_LOCATIONS: {
        struct sprof_location location = *sprof_catalog_location(original, id);
        location.module = modules[location.module];
        return sprof_catalog_add_location(mirror->catalog, location);
    }
    case SPROF_STACKS: {
        if (id < SPROF_FIRST_STACK)
            return id;
        struct sprof_stack stack = *sprof_catalog_stack(original, id);
        stack.caller = mirror->ids[SPROF_STACKS].items[stack.caller];
        stack.location = mirror->ids[SPROF_LOCATIONS].items[stack.location];
        return sprof_catalog_add_stack(mirror->catalog, stack);
    }
    case SPROF_ATTRIBUTE_SETS: {
        struct sprof_attributes attributes = *sprof_catalog_attributes(original, id);
        uint64_t *module = &attributes.values[SPROF_ATTRIBUTE_DATA_MODULE];
        if (*module != 0)
            *module = modules[*module - 1] + 1;
        return sprof_catalog_add_attributes(mirror->catalog, &attributes);
    }
    default: {
        struct sprof_attachment attachment = *sprof_catalog_attachment(original, id);
        attachment.module = modules[attachment.module];
        return sprof_catalog_add_attachment(mirror->catalog, &attachment);
    }
    }
}

bool sprof_mirror_update(struct sprof_mirror *mirror, const struct sprof_catalog *original)
{
    for (enum sprof_entry_kind kind = 0; kind < SPROF_ENTRY_KIND_COUNT; kind++) {
        uint32_t count = kind == SPROF_EDGES ? 0 : sprof_catalog_count(original, kind);
        for (uint32_t id = (uint32_t)mirror->ids[kind].count; id < count; id++) {
            uint32_t copy = copy_entry(mirror, original, kind, id);
            if (copy == SPROF_NO_ID || !sprof_vec_push(&mirror->ids[kind], copy))
                return false;
        }
    }
    return true;
}

void sprof_mirror_clear(struct sprof_mirror *mirror)
{
    mirror->catalog = NULL;
    for (int kind = 0; kind < SPROF_ENTRY_KIND_COUNT; kind++)
        sprof_vec_free(&mirror->ids[kind]);
}
