#include "export/pprof_tables.h"

#include <stdio.h>
#include <string.h>

#include "support/text.h"

void sprof_pprof_tables_init(struct sprof_pprof_tables *tables, const struct sprof_profile *profile)
{
    *tables = (struct sprof_pprof_tables){.profile = profile,
                                          .functions = SPROF_MAP_OF(Sprof__Pprof__Function),
                                          .locations = SPROF_MAP_OF(Sprof__Pprof__Location),
                                          .mappings = SPROF_MAP_OF(Sprof__Pprof__Mapping)};
    sprof_pprof_string(tables, "");
}

void sprof_pprof_tables_clear(struct sprof_pprof_tables *tables)
{
    sprof_arena_clear(&tables->arena);
    sprof_map_clear(&tables->strings);
    sprof_map_clear(&tables->functions);
    sprof_map_clear(&tables->locations);
    sprof_map_clear(&tables->mappings);
}

void *sprof_pprof_alloc(struct sprof_pprof_tables *tables, size_t count, size_t size)
{
    void *memory = sprof_arena_alloc(&tables->arena, SPROF_MAX(count, 1) * size);
    tables->failed |= !memory;
    return memory;
}

int64_t sprof_pprof_string(struct sprof_pprof_tables *tables, const char *text)
{
    /* Readers refuse a whole profile over one string that is not UTF-8. */
    char *valid = sprof_text_utf8(text ? text : "");
    const void *entry = valid ? sprof_map_put(&tables->strings, valid, strlen(valid), NULL) : NULL;
    free(valid);
    tables->failed |= !entry;
    return entry ? sprof_map_index(entry) : 0;
}

/* Sets `*id`, and returns the entry only when it is new and so has to be filled. */
static void *add_entry(struct sprof_pprof_tables *tables, struct sprof_map *map, const void *key,
                       size_t key_size, uint64_t *id)
{
    bool added = false;
    void *entry = sprof_map_put(map, key, key_size, &added);
    tables->failed |= !entry;
    *id = entry ? (uint64_t)sprof_map_index(entry) + 1 : 0;
    return added ? entry : NULL;
}

/* pprof keeps the file with the function, so lines from another file make another function. */
static uint64_t function_id(struct sprof_pprof_tables *tables, const struct sprof_frame *frame)
{
    const struct sprof_function *function = frame->function;
    const void *key[] = {function, frame->file};
    uint64_t id;
    Sprof__Pprof__Function *entry = add_entry(tables, &tables->functions, key, sizeof(key), &id);
    if (entry) {
        sprof__pprof__function__init(entry);
        entry->id = id;
        /* With the same `system_name`, pprof would strip all that stands in brackets. */
        entry->name = sprof_pprof_string(tables, function->name);
        entry->file = sprof_pprof_string(tables, frame->file);
        entry->start_line = frame->file == function->file ? function->line : 0;
    }
    return id;
}

static uint64_t mapping_id(struct sprof_pprof_tables *tables, uint32_t module_id, uint64_t address)
{
    uint64_t id;
    Sprof__Pprof__Mapping *entry =
        add_entry(tables, &tables->mappings, &module_id, sizeof(module_id), &id);
    if (entry) {
        const struct sprof_module *module =
            sprof_catalog_module(tables->profile->catalog, module_id);
        char build_id[2 * SPROF_MAX_BUILD_ID + 1] = "";
        for (size_t i = 0; i < module->build_id.size; i++)
            snprintf(&build_id[2 * i], sizeof("ff"), "%02x", module->build_id.bytes[i]);
        sprof__pprof__mapping__init(entry);
        entry->id = id;
        entry->path = sprof_pprof_string(tables, module->path);
        entry->build_id = sprof_pprof_string(tables, build_id);
        /* Otherwise pprof looks for the binary and names the addresses again, by its own rules. */
        entry->has_functions = entry->has_files = entry->has_lines = entry->has_inlines = true;
    }
    if (id > 0) {
        entry = sprof_map_at(&tables->mappings, id - 1);
        entry->memory_limit = SPROF_MAX(entry->memory_limit, address + 1);
    }
    return id;
}

static void set_lines(struct sprof_pprof_tables *tables, Sprof__Pprof__Location *location,
                      const struct sprof_place *place)
{
    Sprof__Pprof__Line *lines = sprof_pprof_alloc(tables, place->frame_count, sizeof(*lines));
    location->lines = sprof_pprof_alloc(tables, place->frame_count, sizeof(void *));
    for (size_t i = 0; lines && location->lines && i < place->frame_count; i++) {
        sprof__pprof__line__init(&lines[i]);
        lines[i].function = function_id(tables, &place->frames[i]);
        lines[i].line = place->frames[i].line;
        location->lines[location->n_lines++] = &lines[i];
    }
}

uint64_t sprof_pprof_location(struct sprof_pprof_tables *tables, uint32_t stack)
{
    const struct sprof_catalog *catalog = tables->profile->catalog;
    uint32_t location =
        stack < SPROF_FIRST_STACK ? SPROF_NO_ID : sprof_catalog_stack(catalog, stack)->location;
    uint64_t id;
    Sprof__Pprof__Location *entry =
        add_entry(tables, &tables->locations, &location, sizeof(location), &id);
    if (!entry)
        return id;
    sprof__pprof__location__init(entry);
    entry->id = id;
    struct sprof_place place = sprof_profile_place(tables->profile, stack);
    entry->address = place.address;
    if (location != SPROF_NO_ID)
        entry->mapping =
            mapping_id(tables, sprof_catalog_location(catalog, location)->module, place.address);
    set_lines(tables, entry, &place);
    return id;
}

static void *list_entries(struct sprof_pprof_tables *tables, const struct sprof_map *map,
                          size_t *count)
{
    void **list = sprof_pprof_alloc(tables, sprof_map_count(map), sizeof(void *));
    *count = list ? sprof_map_count(map) : 0;
    for (size_t i = 0; i < *count; i++)
        list[i] =
            map->value_size ? sprof_map_at(map, i) : (void *)sprof_map_key(sprof_map_at(map, i));
    return (void *)list;
}

/* pprof takes the first mapping for the program. */
static void put_program_first(const struct sprof_pprof_tables *tables,
                              Sprof__Pprof__Profile *message)
{
    for (size_t i = 0; i < message->n_mappings; i++) {
        Sprof__Pprof__Mapping *mapping = message->mappings[i];
        const uint32_t *id = sprof_map_key(mapping);
        const struct sprof_module *module = sprof_catalog_module(tables->profile->catalog, *id);
        if (module->kind == SPROF_MODULE_FILE && !strstr(sprof_module_name(module), ".so")) {
            message->mappings[i] = message->mappings[0];
            message->mappings[0] = mapping;
            return;
        }
    }
}

void sprof_pprof_tables_attach(struct sprof_pprof_tables *tables, Sprof__Pprof__Profile *message)
{
    message->strings = list_entries(tables, &tables->strings, &message->n_strings);
    message->functions = list_entries(tables, &tables->functions, &message->n_functions);
    message->locations = list_entries(tables, &tables->locations, &message->n_locations);
    message->mappings = list_entries(tables, &tables->mappings, &message->n_mappings);
    put_program_first(tables, message);
}
