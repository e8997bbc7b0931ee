/* The one way to read outside bytes, which are little-endian. A read past the end yields zero or
 * NULL and sets `failed` for good, so a parser checks once, after a run of reads. */
#ifndef SPROF_SUPPORT_CURSOR_H
#define SPROF_SUPPORT_CURSOR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct sprof_cursor {
    const uint8_t *at;
    size_t left;
    bool failed;
};

static inline struct sprof_cursor sprof_cursor_over(const void *bytes, size_t size)
{
    return (struct sprof_cursor){.at = bytes, .left = size};
}

static inline void sprof_cursor_fail(struct sprof_cursor *cursor)
{
    cursor->failed = true;
    cursor->left = 0;
}

static inline const void *sprof_cursor_bytes(struct sprof_cursor *cursor, uint64_t size)
{
    if (size > cursor->left) {
        sprof_cursor_fail(cursor);
        return NULL;
    }
    const uint8_t *start = cursor->at;
    if (size > 0) {
        cursor->at += size;
        cursor->left -= size;
    }
    return start;
}

static inline const void *sprof_cursor_array(struct sprof_cursor *cursor, uint64_t count,
                                             size_t item_size)
{
    uint64_t size;
    return sprof_cursor_bytes(cursor,
                              __builtin_mul_overflow(count, item_size, &size) ? UINT64_MAX : size);
}

/* A cursor over the next `size` bytes, which the outer one skips. */
static inline struct sprof_cursor sprof_cursor_slice(struct sprof_cursor *cursor, uint64_t size)
{
    const uint8_t *start = sprof_cursor_bytes(cursor, size);
    return (struct sprof_cursor){start, cursor->failed ? 0 : size, cursor->failed};
}

static inline uint64_t sprof_cursor_uint(struct sprof_cursor *cursor, size_t size)
{
    uint64_t value = 0;
    const void *bytes = sprof_cursor_bytes(cursor, size);
    if (bytes)
        memcpy(&value, bytes, size);
    return value;
}

static inline uint8_t sprof_cursor_u8(struct sprof_cursor *cursor)
{
    return (uint8_t)sprof_cursor_uint(cursor, sizeof(uint8_t));
}

static inline uint16_t sprof_cursor_u16(struct sprof_cursor *cursor)
{
    return (uint16_t)sprof_cursor_uint(cursor, sizeof(uint16_t));
}

static inline uint32_t sprof_cursor_u32(struct sprof_cursor *cursor)
{
    return (uint32_t)sprof_cursor_uint(cursor, sizeof(uint32_t));
}

static inline uint64_t sprof_cursor_u64(struct sprof_cursor *cursor)
{
    return sprof_cursor_uint(cursor, sizeof(uint64_t));
}

/* Unsigned LEB128. */
static inline uint64_t sprof_cursor_varint(struct sprof_cursor *cursor)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint8_t byte = sprof_cursor_u8(cursor);
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    sprof_cursor_fail(cursor);
    return 0;
}

/* A zigzag-coded difference, applied to `base`. */
static inline uint64_t sprof_cursor_delta(struct sprof_cursor *cursor, uint64_t base)
{
    uint64_t zigzag = sprof_cursor_varint(cursor);
    return base + ((zigzag >> 1) ^ -(zigzag & 1));
}

/* A NUL-ended string, in place; "" after a failure. */
static inline const char *sprof_cursor_string(struct sprof_cursor *cursor)
{
    size_t length = cursor->left ? strnlen((const char *)cursor->at, cursor->left) : 0;
    const char *text = sprof_cursor_bytes(cursor, length + 1);
    return text ? text : "";
}

/* Signed LEB128, in two's complement. */
static inline uint64_t sprof_cursor_signed_varint(struct sprof_cursor *cursor)
{
    size_t before = cursor->left;
    uint64_t value = sprof_cursor_varint(cursor);
    size_t bits = 7 * (before - cursor->left);
    if (bits > 0 && bits < 64 && (value >> (bits - 1) & 1))
        value |= UINT64_MAX << bits;
    return value;
}

#endif
