#include "sprof/catalog.h"

#include <string.h>

#include "model/catalog_warm.h"
#include "model/location_set.h"
#include "model/stack_tree.h"
#include "support/arena.h"
#include "support/buffer.h"
#include "support/map.h"

/* Entries with strings are keyed by a flat encoding, and point into the map's copy of it. */
struct sprof_catalog {
    struct sprof_map entries[SPROF_ENTRY_KIND_COUNT]; /* of the kinds not below */
    struct sprof_location_set locations;
    struct sprof_stack_tree stacks;
    struct sprof_buffer key;
    struct sprof_arena new_names;
    uint32_t epoch;
};

struct sprof_catalog *sprof_catalog_new(void)
{
    struct sprof_catalog *catalog = calloc(1, sizeof(*catalog));
    if (!catalog)
        return NULL;
    catalog->entries[SPROF_MODULES] = SPROF_MAP_OF(struct sprof_module);
    catalog->entries[SPROF_THREADS] = SPROF_MAP_OF(struct sprof_thread);
    catalog->entries[SPROF_ATTACHMENTS] = SPROF_MAP_OF(struct sprof_attachment);
    return catalog;
}

void sprof_catalog_reset(struct sprof_catalog *catalog)
{
    for (int kind = 0; kind < SPROF_ENTRY_KIND_COUNT; kind++)
        sprof_map_clear(&catalog->entries[kind]);
    sprof_location_set_clear(&catalog->locations);
    sprof_stack_tree_clear(&catalog->stacks);
    sprof_buffer_free(&catalog->key);
    sprof_arena_clear(&catalog->new_names);
    catalog->epoch++;
}

void sprof_catalog_free(struct sprof_catalog *catalog)
{
    if (!catalog)
        return;
    sprof_catalog_reset(catalog);
    free(catalog);
}

void sprof_catalog_warm(const struct sprof_catalog *catalog)
{
    sprof_id_index_warm(&catalog->locations.index);
    sprof_id_index_warm(&catalog->stacks.forks);
}

uint32_t sprof_catalog_epoch(const struct sprof_catalog *catalog)
{
    return catalog->epoch;
}

uint32_t sprof_catalog_count(const struct sprof_catalog *catalog, enum sprof_entry_kind kind)
{
    if (kind == SPROF_LOCATIONS)
        return catalog->locations.count;
    if (kind == SPROF_STACKS)
        return SPROF_FIRST_STACK + catalog->stacks.count;
    return (uint32_t)sprof_map_count(&catalog->entries[kind]) + (kind == SPROF_ATTRIBUTE_SETS);
}

static uint32_t id_of(const void *entry)
{
    return entry ? sprof_map_index(entry) : SPROF_NO_ID;
}

static struct sprof_buffer *start_key(struct sprof_catalog *catalog)
{
    catalog->key.bytes.count = 0;
    catalog->key.failed = false;
    return &catalog->key;
}

static void *put_key(struct sprof_catalog *catalog, enum sprof_entry_kind kind, bool *added)
{
    const struct sprof_buffer *key = &catalog->key;
    *added = false;
    if (key->failed)
        return NULL;
    return sprof_map_put(&catalog->entries[kind], key->bytes.items, key->bytes.count, added);
}

static size_t significant_size(const struct sprof_build_id *build_id)
{
    size_t size = build_id->size;
    while (size > 0 && build_id->bytes[size - 1] == 0)
        size--;
    return size;
}

uint32_t sprof_catalog_add_module(struct sprof_catalog *catalog, const struct sprof_module *module)
{
    struct sprof_buffer *key = start_key(catalog);
    sprof_buffer_string(key, module->path);
    sprof_buffer_u32(key, module->kind);
    sprof_buffer_u64(key, module->generation);
    /* Copies of one build on several hosts differ in their times, and are still one module. */
    sprof_buffer_u64(key, module->build_id.size ? 0 : module->file_size);
    sprof_buffer_u64(key, module->build_id.size ? 0 : module->modified_ns);
    sprof_buffer_bytes(key, module->build_id.bytes, significant_size(&module->build_id));

    bool added;
    struct sprof_module *entry = put_key(catalog, SPROF_MODULES, &added);
    if (added)
        *entry = (struct sprof_module){.kind = module->kind,
                                       .path = sprof_map_key(entry),
                                       .build_id = module->build_id,
                                       .file_size = module->file_size,
                                       .modified_ns = module->modified_ns,
                                       .generation = module->generation};
    return id_of(entry);
}

uint32_t sprof_catalog_add_location(struct sprof_catalog *catalog, struct sprof_location location)
{
    return sprof_location_set_add(&catalog->locations, location);
}

uint32_t sprof_catalog_add_stack(struct sprof_catalog *catalog, struct sprof_stack stack)
{
    return sprof_stack_tree_add(&catalog->stacks, stack);
}

uint32_t sprof_catalog_add_thread(struct sprof_catalog *catalog, const struct sprof_thread *thread)
{
    struct sprof_buffer *key = start_key(catalog);
    sprof_buffer_string(key, thread->name);
    size_t process_name_at = key->bytes.count;
    sprof_buffer_string(key, thread->process_name);
    sprof_buffer_u32(key, (uint32_t)thread->pid);
    sprof_buffer_u32(key, (uint32_t)thread->tid);

    bool added;
    struct sprof_thread *entry = put_key(catalog, SPROF_THREADS, &added);
    if (added) {
        const char *names = sprof_map_key(entry);
        *entry = (struct sprof_thread){thread->pid, thread->tid, names, names + process_name_at};
    }
    return id_of(entry);
}

bool sprof_catalog_rename_thread(struct sprof_catalog *catalog, uint32_t id, const char *name,
                                 const char *process_name)
{
    name = sprof_arena_strdup(&catalog->new_names, name);
    process_name = sprof_arena_strdup(&catalog->new_names, process_name);
    if (!name || !process_name)
        return false;
    struct sprof_thread *entry = sprof_map_at(&catalog->entries[SPROF_THREADS], id);
    entry->name = name;
    entry->process_name = process_name;
    return true;
}

uint32_t sprof_catalog_add_edge(struct sprof_catalog *catalog, struct sprof_edge edge)
{
    if (edge.from == SPROF_NO_ID || edge.to == SPROF_NO_ID)
        return SPROF_NO_ID;
    return id_of(sprof_map_put(&catalog->entries[SPROF_EDGES], &edge, sizeof(edge), NULL));
}

static const struct sprof_attributes no_attributes;

uint32_t sprof_catalog_add_attributes(struct sprof_catalog *catalog,
                                      const struct sprof_attributes *attributes)
{
    if (memcmp(attributes, &no_attributes, sizeof(*attributes)) == 0)
        return SPROF_NO_ATTRIBUTES;
    const void *entry = sprof_map_put(&catalog->entries[SPROF_ATTRIBUTE_SETS], attributes,
                                      sizeof(*attributes), NULL);
    return entry ? 1 + sprof_map_index(entry) : SPROF_NO_ID;
}

const struct sprof_attributes *sprof_catalog_attributes(const struct sprof_catalog *catalog,
                                                        uint32_t id)
{
    if (id == SPROF_NO_ATTRIBUTES)
        return &no_attributes;
    return sprof_map_key(sprof_map_at(&catalog->entries[SPROF_ATTRIBUTE_SETS], id - 1));
}

static void apply_attachment(struct sprof_module *module, const struct sprof_attachment *attachment)
{
    if (attachment->kind == SPROF_ATTACH_BUILD_ID && module->build_id.size == 0) {
        module->build_id = sprof_build_id_from(attachment->bytes, attachment->size);
    } else if (attachment->kind == SPROF_ATTACH_CONTENT_HASH &&
               attachment->size == SPROF_CONTENT_HASH_SIZE) {
        module->content_hash = attachment->bytes;
    } else if (attachment->kind == SPROF_ATTACH_IMAGE) {
        module->image = attachment->bytes;
        module->image_size = attachment->size;
    }
}

uint32_t sprof_catalog_add_attachment(struct sprof_catalog *catalog,
                                      const struct sprof_attachment *attachment)
{
    if (attachment->module == SPROF_NO_ID)
        return SPROF_NO_ID;
    struct sprof_buffer *key = start_key(catalog);
    sprof_buffer_u32(key, attachment->module);
    sprof_buffer_u32(key, attachment->kind);
    sprof_buffer_u64(key, attachment->start);
    sprof_buffer_u64(key, attachment->length);
    size_t bytes_at = key->bytes.count;
    sprof_buffer_bytes(key, attachment->bytes, attachment->size);

    bool added;
    struct sprof_attachment *entry = put_key(catalog, SPROF_ATTACHMENTS, &added);
    if (added) {
        *entry = *attachment;
        entry->bytes = (const char *)sprof_map_key(entry) + bytes_at;
        apply_attachment(sprof_map_at(&catalog->entries[SPROF_MODULES], entry->module), entry);
    }
    return id_of(entry);
}

const struct sprof_module *sprof_catalog_module(const struct sprof_catalog *catalog, uint32_t id)
{
    return sprof_map_at(&catalog->entries[SPROF_MODULES], id);
}

const struct sprof_location *sprof_catalog_location(const struct sprof_catalog *catalog,
                                                    uint32_t id)
{
    return sprof_location_at(&catalog->locations, id);
}

const struct sprof_stack *sprof_catalog_stack(const struct sprof_catalog *catalog, uint32_t id)
{
    return &sprof_stack_node(&catalog->stacks, id)->stack;
}

const struct sprof_thread *sprof_catalog_thread(const struct sprof_catalog *catalog, uint32_t id)
{
    return sprof_map_at(&catalog->entries[SPROF_THREADS], id);
}

const struct sprof_edge *sprof_catalog_edge(const struct sprof_catalog *catalog, uint32_t id)
{
    return sprof_map_key(sprof_map_at(&catalog->entries[SPROF_EDGES], id));
}

const struct sprof_attachment *sprof_catalog_attachment(const struct sprof_catalog *catalog,
                                                        uint32_t id)
{
    return sprof_map_at(&catalog->entries[SPROF_ATTACHMENTS], id);
}

enum sprof_stack_end sprof_catalog_stack_end(const struct sprof_catalog *catalog, uint32_t id)
{
    return id < SPROF_FIRST_STACK
               ? (enum sprof_stack_end)id
               : (enum sprof_stack_end)sprof_stack_node(&catalog->stacks, id)->end;
}

uint32_t sprof_catalog_stack_depth(const struct sprof_catalog *catalog, uint32_t id)
{
    return id < SPROF_FIRST_STACK ? 0 : sprof_stack_node(&catalog->stacks, id)->depth;
}

const char *sprof_module_name(const struct sprof_module *module)
{
    const char *slash = strrchr(module->path, '/');
    return slash && slash[1] ? slash + 1 : module->path;
}

struct sprof_build_id sprof_build_id_from(const void *bytes, size_t size)
{
    struct sprof_build_id build_id = {.size = (uint8_t)SPROF_MIN(size, SPROF_MAX_BUILD_ID)};
    if (build_id.size > 0)
        memcpy(build_id.bytes, bytes, build_id.size);
    return build_id;
}

bool sprof_build_id_equal(const struct sprof_build_id *a, const struct sprof_build_id *b)
{
    size_t size = significant_size(a);
    return size > 0 && size == significant_size(b) && memcmp(a->bytes, b->bytes, size) == 0;
}
