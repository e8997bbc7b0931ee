/* An item is a tag, a length and a body. Payloads are made of them, and so are a sample's
 * extensions. */
#ifndef SPROF_STORE_ITEM_H
#define SPROF_STORE_ITEM_H

#include "store/format.h"
#include "support/buffer.h"
#include "support/cursor.h"

/* Appends the length of `body` and its bytes to `out`, and empties it for reuse. */
static inline void sprof_put_sized(struct sprof_buffer *out, struct sprof_buffer *body)
{
    sprof_buffer_varint(out, body->bytes.count);
    sprof_buffer_bytes(out, body->bytes.items, body->bytes.count);
    out->failed |= body->failed;
    body->bytes.count = 0;
}

static inline struct sprof_cursor sprof_get_sized(struct sprof_cursor *in)
{
    return sprof_cursor_slice(in, sprof_cursor_varint(in));
}

/* Every reader knows the types that this version writes, so none needs SPROF_MUST_UNDERSTAND. */
static inline void sprof_put_item(struct sprof_buffer *out, unsigned type,
                                  struct sprof_buffer *body)
{
    sprof_buffer_varint(out, (uint64_t)type << 1);
    sprof_put_sized(out, body);
}

struct sprof_item {
    uint64_t type;
    bool must_understand;
    struct sprof_cursor body;
};

static inline struct sprof_item sprof_get_item(struct sprof_cursor *in)
{
    uint64_t tag = sprof_cursor_varint(in);
    return (struct sprof_item){tag >> 1, tag & SPROF_MUST_UNDERSTAND, sprof_get_sized(in)};
}

/* How the reading of an item went, besides what its cursor says. */
enum sprof_item_result {
    SPROF_ITEM_OK,
    SPROF_ITEM_NO_MEMORY,
    SPROF_ITEM_TOO_NEW,
    SPROF_ITEM_SINK_FAILED,
};

#endif
