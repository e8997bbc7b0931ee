#include "store/dictionary.h"

/* Small entries share an item, up to this many. */
enum {
    BATCH = 4096
};

/* Each appends one item's body, from entry `id` up to at most `end`, and returns the next id. */
typedef uint32_t put_entries(struct sprof_buffer *body, const struct sprof_catalog *catalog,
                             uint32_t id, uint32_t end);

static uint32_t put_module(struct sprof_buffer *body, const struct sprof_catalog *catalog,
                           uint32_t id, uint32_t end)
{
    (void)end;
    const struct sprof_module *module = sprof_catalog_module(catalog, id);
    sprof_buffer_varint(body, module->kind);
    sprof_buffer_string(body, module->path);
    sprof_buffer_varint(body, module->build_id.size);
    sprof_buffer_bytes(body, module->build_id.bytes, module->build_id.size);
    sprof_buffer_varint(body, module->file_size);
    sprof_buffer_varint(body, module->modified_ns);
    sprof_buffer_varint(body, module->generation);
    return id + 1;
}

static uint32_t put_locations(struct sprof_buffer *body, const struct sprof_catalog *catalog,
                              uint32_t id, uint32_t end)
{
    for (uint64_t previous = 0; id < end; id++) {
        const struct sprof_location *location = sprof_catalog_location(catalog, id);
        sprof_buffer_varint(body, (uint64_t)location->module << 1 | location->is_return);
        sprof_buffer_delta(body, previous, location->offset);
        previous = location->offset;
    }
    return end;
}

/* A new stack's frames get consecutive ids, each on top of the last, and make one run. */
static uint32_t put_stacks(struct sprof_buffer *body, const struct sprof_catalog *catalog,
                           uint32_t id, uint32_t end)
{
    while (id < end) {
        uint32_t run_end = id + 1;
        while (run_end < end && sprof_catalog_stack(catalog, run_end)->caller == run_end - 1)
            run_end++;
        sprof_buffer_varint(body, sprof_catalog_stack(catalog, id)->caller);
        sprof_buffer_varint(body, run_end - id);
        for (; id < run_end; id++)
            sprof_buffer_varint(body, sprof_catalog_stack(catalog, id)->location);
    }
    return end;
}

static uint32_t put_thread(struct sprof_buffer *body, const struct sprof_catalog *catalog,
                           uint32_t id, uint32_t end)
{
    (void)end;
    const struct sprof_thread *thread = sprof_catalog_thread(catalog, id);
    sprof_buffer_varint(body, (uint32_t)thread->pid);
    sprof_buffer_varint(body, (uint32_t)thread->tid);
    sprof_buffer_string(body, thread->name);
    sprof_buffer_string(body, thread->process_name);
    return id + 1;
}

static uint32_t put_edges(struct sprof_buffer *body, const struct sprof_catalog *catalog,
                          uint32_t id, uint32_t end)
{
    for (uint64_t previous = 0; id < end; id++) {
        const struct sprof_edge *edge = sprof_catalog_edge(catalog, id);
        sprof_buffer_delta(body, previous, edge->from);
        sprof_buffer_delta(body, edge->from, edge->to);
        previous = edge->to;
    }
    return end;
}

static uint32_t put_attachment(struct sprof_buffer *body, const struct sprof_catalog *catalog,
                               uint32_t id, uint32_t end)
{
    (void)end;
    const struct sprof_attachment *attachment = sprof_catalog_attachment(catalog, id);
    sprof_buffer_varint(body, attachment->module);
    sprof_buffer_varint(body, attachment->kind);
    sprof_buffer_varint(body, attachment->start);
    sprof_buffer_varint(body, attachment->length);
    sprof_buffer_varint(body, attachment->size);
    sprof_buffer_bytes(body, attachment->bytes, attachment->size);
    return id + 1;
}

static uint32_t put_attributes(struct sprof_buffer *body, const struct sprof_catalog *catalog,
                               uint32_t id, uint32_t end)
{
    (void)end;
    const uint64_t *values = sprof_catalog_attributes(catalog, id)->values;
    for (size_t key = 0; key < SPROF_ATTRIBUTE_COUNT; key++) {
        if (values[key] == 0)
            continue;
        sprof_buffer_varint(body, key);
        sprof_buffer_varint(body, values[key]);
    }
    return id + 1;
}

bool sprof_put_dictionary(struct sprof_buffer *out, const struct sprof_catalog *catalog,
                          uint32_t next_ids[SPROF_ENTRY_KIND_COUNT], size_t size_limit)
{
    /* In this order, an entry follows those that it refers to. */
    static const struct {
        enum sprof_item_type type;
        put_entries *put;
    } kinds[SPROF_ENTRY_KIND_COUNT] = {
        [SPROF_MODULES] = {SPROF_ITEM_MODULE, put_module},
        [SPROF_LOCATIONS] = {SPROF_ITEM_LOCATIONS, put_locations},
        [SPROF_STACKS] = {SPROF_ITEM_STACKS, put_stacks},
        [SPROF_THREADS] = {SPROF_ITEM_THREAD, put_thread},
        [SPROF_EDGES] = {SPROF_ITEM_EDGES, put_edges},
        [SPROF_ATTACHMENTS] = {SPROF_ITEM_ATTACHMENT, put_attachment},
        [SPROF_ATTRIBUTE_SETS] = {SPROF_ITEM_ATTRIBUTES, put_attributes},
    };
    struct sprof_buffer body = {0};
    bool complete = true;
    for (enum sprof_entry_kind kind = 0; kind < SPROF_ENTRY_KIND_COUNT && complete; kind++) {
        uint32_t count = sprof_catalog_count(catalog, kind);
        uint32_t *next = &next_ids[kind];
        while (*next < count && out->bytes.count < size_limit) {
            *next = kinds[kind].put(&body, catalog, *next, *next + SPROF_MIN(count - *next, BATCH));
            sprof_put_item(out, kinds[kind].type, &body);
        }
        complete = *next == count;
    }
    sprof_buffer_free(&body);
    return complete;
}
