#include "support/buffer.h"

#include <string.h>

enum {
    LONGEST_VARINT = 10
};

static bool make_room(struct sprof_buffer *buffer, size_t size)
{
    if (!sprof_vec_reserve(&buffer->bytes, buffer->bytes.count + size))
        buffer->failed = true;
    return !buffer->failed;
}

void sprof_buffer_bytes(struct sprof_buffer *buffer, const void *bytes, size_t size)
{
    if (size == 0 || !make_room(buffer, size))
        return;
    memcpy(buffer->bytes.items + buffer->bytes.count, bytes, size);
    buffer->bytes.count += size;
}

void sprof_buffer_u32(struct sprof_buffer *buffer, uint32_t value)
{
    sprof_buffer_bytes(buffer, &value, sizeof(value));
}

void sprof_buffer_u64(struct sprof_buffer *buffer, uint64_t value)
{
    sprof_buffer_bytes(buffer, &value, sizeof(value));
}

void sprof_buffer_varint(struct sprof_buffer *buffer, uint64_t value)
{
    if (!make_room(buffer, LONGEST_VARINT))
        return;
    uint8_t *next = buffer->bytes.items + buffer->bytes.count;
    for (; value >= 0x80; value >>= 7)
        *next++ = (uint8_t)(value | 0x80);
    *next++ = (uint8_t)value;
    buffer->bytes.count = (size_t)(next - buffer->bytes.items);
}

void sprof_buffer_delta(struct sprof_buffer *buffer, uint64_t base, uint64_t value)
{
    uint64_t difference = value - base;
    sprof_buffer_varint(buffer, (difference << 1) ^ -(difference >> 63));
}

void sprof_buffer_string(struct sprof_buffer *buffer, const char *text)
{
    text = text ? text : "";
    sprof_buffer_bytes(buffer, text, strlen(text) + 1);
}

void sprof_buffer_free(struct sprof_buffer *buffer)
{
    sprof_vec_free(&buffer->bytes);
    buffer->failed = false;
}
