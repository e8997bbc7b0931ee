/* Builds the bytes that a cursor reads. A zeroed buffer is empty. Running out of memory sets
 * `failed` for good, so a writer checks once, at the end. */
#ifndef SPROF_SUPPORT_BUFFER_H
#define SPROF_SUPPORT_BUFFER_H

#include <stdint.h>

#include "support/vec.h"

struct sprof_buffer {
    SPROF_VEC(uint8_t) bytes;
    bool failed;
};

void sprof_buffer_bytes(struct sprof_buffer *buffer, const void *bytes, size_t size);
void sprof_buffer_u32(struct sprof_buffer *buffer, uint32_t value);
void sprof_buffer_u64(struct sprof_buffer *buffer, uint64_t value);
void sprof_buffer_varint(struct sprof_buffer *buffer, uint64_t value);
void sprof_buffer_delta(struct sprof_buffer *buffer, uint64_t base, uint64_t value);

/* Appends the text and its NUL. NULL counts as "". */
void sprof_buffer_string(struct sprof_buffer *buffer, const char *text);

void sprof_buffer_free(struct sprof_buffer *buffer);

#endif
