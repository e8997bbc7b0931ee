#include "store/dictionary.h"

/* Each get_* reads one entry or run of entries, and is false when memory runs out. An entry that
 * refers to a hole becomes a hole. */

static uint32_t get_id(struct sprof_cursor *body, const struct sprof_dictionary *dictionary,
                       enum sprof_entry_kind kind)
{
    return sprof_id_map_get(&dictionary->ids[kind], sprof_cursor_varint(body), body);
}

/* Views go through a name again for each place or row. */
static const char *get_name(struct sprof_cursor *body)
{
    const char *name = sprof_cursor_string(body);
    if (strlen(name) > SPROF_MAX_STORED_NAME)
        sprof_cursor_fail(body);
    return name;
}

static bool define(struct sprof_dictionary *dictionary, enum sprof_entry_kind kind, uint32_t id)
{
    return id != SPROF_NO_ID && sprof_id_map_add(&dictionary->ids[kind], id);
}

static bool leave_hole(struct sprof_dictionary *dictionary, enum sprof_entry_kind kind)
{
    return sprof_id_map_add(&dictionary->ids[kind], SPROF_NO_ID);
}

static bool get_module(struct sprof_cursor *body, struct sprof_dictionary *dictionary)
{
    uint64_t kind = sprof_cursor_varint(body);
    struct sprof_module module = {.kind = kind < SPROF_MODULE_KIND_COUNT
                                              ? (enum sprof_module_kind)kind
                                              : SPROF_MODULE_UNKNOWN};
    module.path = get_name(body);
    struct sprof_cursor build_id = sprof_get_sized(body);
    module.build_id = sprof_build_id_from(build_id.at, build_id.left);
    module.file_size = sprof_cursor_varint(body);
    module.modified_ns = sprof_cursor_varint(body);
    module.generation = sprof_cursor_varint(body);
    return define(dictionary, SPROF_MODULES,
                  sprof_catalog_add_module(dictionary->catalog, &module));
}

static bool get_locations(struct sprof_cursor *body, struct sprof_dictionary *dictionary)
{
    bool kept = true;
    for (struct sprof_location location = {0}; kept && body->left > 0;) {
        uint64_t module = sprof_cursor_varint(body);
        location.module = sprof_id_map_get(&dictionary->ids[SPROF_MODULES], module >> 1, body);
        location.is_return = module & 1;
        location.offset = sprof_cursor_delta(body, location.offset);
        kept = location.module == SPROF_NO_ID
                   ? leave_hole(dictionary, SPROF_LOCATIONS)
                   : define(dictionary, SPROF_LOCATIONS,
                            sprof_catalog_add_location(dictionary->catalog, location));
    }
    return kept;
}

uint32_t sprof_dictionary_stack(const struct sprof_dictionary *dictionary, uint64_t file_id,
                                struct sprof_cursor *source)
{
    /* Ends that a later version adds are all cuts. */
    if (file_id < SPROF_FIRST_STACK)
        return file_id < SPROF_STACK_END_COUNT ? (uint32_t)file_id : SPROF_STACK_CUT_INVALID;
    uint32_t id = sprof_id_map_get(&dictionary->ids[SPROF_STACKS], file_id, source);
    return id == SPROF_NO_ID ? SPROF_STACK_CUT_DAMAGE : id;
}

static bool get_stack_run(struct sprof_cursor *body, struct sprof_dictionary *dictionary)
{
    uint32_t id = sprof_dictionary_stack(dictionary, sprof_cursor_varint(body), body);
    for (uint64_t left = sprof_cursor_varint(body); left > 0 && !body->failed; left--) {
        struct sprof_stack stack = {id, get_id(body, dictionary, SPROF_LOCATIONS)};
        if (sprof_catalog_stack_depth(dictionary->catalog, id) >= SPROF_MAX_STACK_DEPTH) {
            sprof_cursor_fail(body);
            break;
        }
        if (dictionary->skips_callers)
            stack.caller = sprof_catalog_stack_end(dictionary->catalog, id);
        id = stack.location == SPROF_NO_ID ? SPROF_STACK_CUT_DAMAGE
                                           : sprof_catalog_add_stack(dictionary->catalog, stack);
        if (!define(dictionary, SPROF_STACKS, id))
            return false;
    }
    return true;
}

static bool get_stacks(struct sprof_cursor *body, struct sprof_dictionary *dictionary)
{
    while (body->left > 0)
        if (!get_stack_run(body, dictionary))
            return false;
    return true;
}

static bool get_thread(struct sprof_cursor *body, struct sprof_dictionary *dictionary)
{
    struct sprof_thread thread;
    thread.pid = (int32_t)sprof_cursor_varint(body);
    thread.tid = (int32_t)sprof_cursor_varint(body);
    thread.name = get_name(body);
    thread.process_name = get_name(body);
    return define(dictionary, SPROF_THREADS,
                  sprof_catalog_add_thread(dictionary->catalog, &thread));
}

static bool get_edges(struct sprof_cursor *body, struct sprof_dictionary *dictionary)
{
    const struct sprof_id_map *locations = &dictionary->ids[SPROF_LOCATIONS];
    bool kept = true;
    for (uint64_t to = 0; kept && body->left > 0;) {
        uint64_t from = sprof_cursor_delta(body, to);
        to = sprof_cursor_delta(body, from);
        struct sprof_edge edge = {sprof_id_map_get(locations, from, body),
                                  sprof_id_map_get(locations, to, body)};
        kept = edge.from == SPROF_NO_ID || edge.to == SPROF_NO_ID
                   ? leave_hole(dictionary, SPROF_EDGES)
                   : define(dictionary, SPROF_EDGES,
                            sprof_catalog_add_edge(dictionary->catalog, edge));
    }
    return kept;
}

/* Nothing refers to an attachment, so its id is not kept. */
static bool get_attachment(struct sprof_cursor *body, struct sprof_dictionary *dictionary)
{
    struct sprof_attachment attachment = {.module = get_id(body, dictionary, SPROF_MODULES)};
    attachment.kind = (uint32_t)sprof_cursor_varint(body);
    attachment.start = sprof_cursor_varint(body);
    attachment.length = sprof_cursor_varint(body);
    struct sprof_cursor bytes = sprof_get_sized(body);
    attachment.bytes = bytes.at;
    attachment.size = bytes.left;
    return body->failed || attachment.module == SPROF_NO_ID ||
           sprof_catalog_add_attachment(dictionary->catalog, &attachment) != SPROF_NO_ID;
}

static bool get_attributes(struct sprof_cursor *body, struct sprof_dictionary *dictionary)
{
    struct sprof_attributes attributes = {0};
    uint64_t *values = attributes.values;
    while (body->left > 0) {
        uint64_t key = sprof_cursor_varint(body);
        uint64_t value = sprof_cursor_varint(body);
        if (key < SPROF_ATTRIBUTE_COUNT)
            values[key] = value;
    }
    values[SPROF_ATTRIBUTE_STATE] = SPROF_MIN(values[SPROF_ATTRIBUTE_STATE], SPROF_STATE_OTHER);
    if (values[SPROF_ATTRIBUTE_DATA_KIND] >= SPROF_DATA_KIND_COUNT)
        values[SPROF_ATTRIBUTE_DATA_KIND] = SPROF_DATA_NONE;
    if (values[SPROF_ATTRIBUTE_LEVEL] >= SPROF_LEVEL_COUNT)
        values[SPROF_ATTRIBUTE_LEVEL] = SPROF_LEVEL_UNKNOWN;
    uint64_t *module = &values[SPROF_ATTRIBUTE_DATA_MODULE];
    if (*module != 0)
        *module =
            (uint32_t)(sprof_id_map_get(&dictionary->ids[SPROF_MODULES], *module - 1, body) + 1);
    return define(dictionary, SPROF_ATTRIBUTE_SETS,
                  sprof_catalog_add_attributes(dictionary->catalog, &attributes));
}

enum sprof_item_result sprof_get_dictionary_item(struct sprof_item *item,
                                                 struct sprof_dictionary *dictionary)
{
    static bool (*const readers[])(struct sprof_cursor *, struct sprof_dictionary *) = {
        [SPROF_ITEM_MODULE] = get_module,         [SPROF_ITEM_LOCATIONS] = get_locations,
        [SPROF_ITEM_STACKS] = get_stacks,         [SPROF_ITEM_THREAD] = get_thread,
        [SPROF_ITEM_EDGES] = get_edges,           [SPROF_ITEM_ATTACHMENT] = get_attachment,
        [SPROF_ITEM_ATTRIBUTES] = get_attributes,
    };
    return readers[item->type](&item->body, dictionary) ? SPROF_ITEM_OK : SPROF_ITEM_NO_MEMORY;
}

void sprof_dictionary_clear(struct sprof_dictionary *dictionary)
{
    for (int kind = 0; kind < SPROF_ENTRY_KIND_COUNT; kind++)
        sprof_id_map_clear(&dictionary->ids[kind]);
}
