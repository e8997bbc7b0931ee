/* A chunk is the unit of writing and of damage: a checked header and a compressed payload. */
#ifndef SPROF_STORE_CHUNK_H
#define SPROF_STORE_CHUNK_H

#include <stdio.h>
#include <zstd.h>

#include "support/buffer.h"
#include "support/cursor.h"

/* Appends the chunk that holds `payload` to `out`. False when memory runs out. */
bool sprof_chunk_seal(ZSTD_CCtx *compressor, const struct sprof_buffer *payload,
                      struct sprof_buffer *out);

/* Set `file`, and zero the rest. */
struct sprof_chunk_reader {
    FILE *file;
    uint64_t damaged_bytes; /* skipped so far, not counting a chunk that the file's end cuts */
    ZSTD_DCtx *decompressor;
    SPROF_VEC(uint8_t) stored;
    SPROF_VEC(uint8_t) payload;
};

enum sprof_chunk_result {
    SPROF_CHUNK_READ,
    SPROF_CHUNK_NO_MORE,
    SPROF_CHUNK_TOO_LARGE,
    SPROF_CHUNK_NO_MEMORY,
};

/* Finds the next undamaged chunk. Its payload lasts until the next call. */
enum sprof_chunk_result sprof_chunk_next(struct sprof_chunk_reader *reader,
                                         struct sprof_cursor *payload);
void sprof_chunk_reader_free(struct sprof_chunk_reader *reader);

#endif
