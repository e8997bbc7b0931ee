#ifndef SPROF_RESOLVE_LEB128_H
#define SPROF_RESOLVE_LEB128_H

#include "support/cursor.h"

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
