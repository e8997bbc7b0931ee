#include "store/chunk.h"

#include <xxhash.h>

#include "store/format.h"

enum {
    /* A second of live samples is small, and is compressed on the recorder's time. */
    SMALL_PAYLOAD = 256 << 10,
    QUICK_LEVEL = 1,
    THOROUGH_LEVEL = 3,
    CHECKED_HEADER_SIZE = SPROF_CHUNK_HEADER_SIZE - sizeof(uint32_t),
    SKIPPABLE_HEADER_SIZE = 8,
};

struct header {
    uint32_t stored_size;
    uint32_t payload_size;
    uint64_t checksum;
};

static uint32_t header_checksum(const uint8_t *header)
{
    return (uint32_t)XXH3_64bits(header, CHECKED_HEADER_SIZE);
}

/* Readers refuse great expansion, so a very repetitive payload gets a frame that zstd skips. */
static void pad_to(struct sprof_buffer *stored, size_t size)
{
    if (stored->bytes.count >= size)
        return;
    size_t padding = size - stored->bytes.count;
    size_t end = size + SKIPPABLE_HEADER_SIZE;
    sprof_buffer_u32(stored, ZSTD_MAGIC_SKIPPABLE_START);
    sprof_buffer_u32(stored, (uint32_t)padding);
    if (!sprof_vec_resize(&stored->bytes, end))
        stored->failed = true;
}

static bool compress(ZSTD_CCtx *compressor, const struct sprof_buffer *payload,
                     struct sprof_buffer *stored)
{
    size_t size = payload->bytes.count;
    size_t bound = ZSTD_compressBound(size);
    if (payload->failed || !sprof_vec_reserve(&stored->bytes, bound))
        return false;
    size_t compressed =
        ZSTD_compressCCtx(compressor, stored->bytes.items, bound, payload->bytes.items, size,
                          size < SMALL_PAYLOAD ? QUICK_LEVEL : THOROUGH_LEVEL);
    if (ZSTD_isError(compressed))
        return false;
    stored->bytes.count = compressed;
    pad_to(stored, size / SPROF_MAX_CHUNK_EXPANSION);
    return !stored->failed;
}

bool sprof_chunk_seal(ZSTD_CCtx *compressor, const struct sprof_buffer *payload,
                      struct sprof_buffer *out)
{
    struct sprof_buffer stored = {0};
    if (compress(compressor, payload, &stored)) {
        size_t start = out->bytes.count;
        sprof_buffer_bytes(out, SPROF_CHUNK_SYNC, SPROF_MAGIC_SIZE);
        sprof_buffer_u32(out, (uint32_t)stored.bytes.count);
        sprof_buffer_u32(out, (uint32_t)payload->bytes.count);
        sprof_buffer_u64(out, XXH3_64bits(stored.bytes.items, stored.bytes.count));
        sprof_buffer_u32(out, out->failed ? 0 : header_checksum(out->bytes.items + start));
        sprof_buffer_bytes(out, stored.bytes.items, stored.bytes.count);
    } else {
        out->failed = true;
    }
    sprof_buffer_free(&stored);
    return !out->failed;
}

static bool parse_header(const uint8_t *bytes, struct header *header)
{
    if (memcmp(bytes, SPROF_CHUNK_SYNC, SPROF_MAGIC_SIZE) != 0)
        return false;
    struct sprof_cursor cursor = sprof_cursor_over(bytes, SPROF_CHUNK_HEADER_SIZE);
    sprof_cursor_bytes(&cursor, SPROF_MAGIC_SIZE);
    header->stored_size = sprof_cursor_u32(&cursor);
    header->payload_size = sprof_cursor_u32(&cursor);
    header->checksum = sprof_cursor_u64(&cursor);
    return sprof_cursor_u32(&cursor) == header_checksum(bytes);
}

static bool find_header(struct sprof_chunk_reader *reader, struct header *header)
{
    uint8_t window[SPROF_CHUNK_HEADER_SIZE];
    if (fread(window, sizeof(window), 1, reader->file) != 1)
        return false;
    while (!parse_header(window, header)) {
        int next = getc_unlocked(reader->file);
        if (next == EOF)
            return false;
        memmove(window, window + 1, sizeof(window) - 1);
        window[sizeof(window) - 1] = (uint8_t)next;
        reader->damaged_bytes++;
    }
    return true;
}

static bool within_limits(const struct header *header)
{
    return header->payload_size <= SPROF_MAX_CHUNK_SIZE &&
           header->stored_size <= ZSTD_compressBound(SPROF_MAX_CHUNK_SIZE) &&
           header->payload_size / SPROF_MAX_CHUNK_EXPANSION <= header->stored_size;
}

static bool expand(struct sprof_chunk_reader *reader, const struct header *header)
{
    return XXH3_64bits(reader->stored.items, header->stored_size) == header->checksum &&
           ZSTD_decompressDCtx(reader->decompressor, reader->payload.items, header->payload_size,
                               reader->stored.items, header->stored_size) == header->payload_size;
}

enum sprof_chunk_result sprof_chunk_next(struct sprof_chunk_reader *reader,
                                         struct sprof_cursor *payload)
{
    if (!reader->decompressor)
        reader->decompressor = ZSTD_createDCtx();
    struct header header;
    while (find_header(reader, &header)) {
        if (!within_limits(&header))
            return SPROF_CHUNK_TOO_LARGE;
        if (!reader->decompressor || !sprof_vec_reserve(&reader->stored, header.stored_size + 1) ||
            !sprof_vec_reserve(&reader->payload, header.payload_size + 1))
            return SPROF_CHUNK_NO_MEMORY;
        if (fread(reader->stored.items, 1, header.stored_size, reader->file) != header.stored_size)
            break;
        if (expand(reader, &header)) {
            *payload = sprof_cursor_over(reader->payload.items, header.payload_size);
            return SPROF_CHUNK_READ;
        }
        reader->damaged_bytes += SPROF_CHUNK_HEADER_SIZE + header.stored_size;
    }
    return SPROF_CHUNK_NO_MORE;
}

void sprof_chunk_reader_free(struct sprof_chunk_reader *reader)
{
    ZSTD_freeDCtx(reader->decompressor);
    sprof_vec_free(&reader->stored);
    sprof_vec_free(&reader->payload);
}
