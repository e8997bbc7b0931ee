#include "import/stream.h"

#include <zstd.h>

#include "import/format.h"
#include "support/cursor.h"
#include "support/vec.h"

enum {
    MAX_RECORD_SIZE = 1 << 16,
    FREE_UNPACKED_RECORDS = 1 << 20,
    WINDOW_SIZE = 4 * MAX_RECORD_SIZE
};

struct window {
    size_t at;
    size_t end;
    uint64_t to_skip;
    _Alignas(uint64_t) uint8_t bytes[WINDOW_SIZE];
};

struct sprof_stream {
    FILE *file;
    uint64_t unread;
    bool damaged;
    /* All compressed records form one zstd stream, and a record inside may span several. */
    ZSTD_DStream *zstd;
    ZSTD_inBuffer packed; /* points into `outer`, which stands still meanwhile */
    bool unpacking;
    uint64_t records_allowed; /* of those inside compressed ones */
    struct window outer;
    struct window inner;
    _Alignas(uint64_t) uint8_t aligned[MAX_RECORD_SIZE];
};

struct sprof_stream *sprof_stream_new(FILE *file, uint64_t size)
{
    struct sprof_stream *stream = calloc(1, sizeof(*stream));
    if (!stream)
        return NULL;
    stream->file = file;
    stream->unread = size;
    stream->records_allowed = FREE_UNPACKED_RECORDS;
    stream->zstd = ZSTD_createDStream();
    if (stream->zstd)
        return stream;
    free(stream);
    return NULL;
}

void sprof_stream_free(struct sprof_stream *stream)
{
    if (stream)
        ZSTD_freeDStream(stream->zstd);
    free(stream);
}

/* Bytes that follow a record, and that the size in its header leaves out. */
static uint64_t payload_size(const struct perf_event_header *header, struct sprof_cursor body)
{
    if (header->type == SPROF_PERF_AUXTRACE)
        return sprof_cursor_u64(&body);
    if (header->type != SPROF_PERF_TRACING_DATA)
        return 0;
    /* perf's record has at most some padding here, whereas older simpleperf's holds the payload. */
    uint32_t size = sprof_cursor_u32(&body);
    return body.left > sizeof(uint32_t) && body.left >= size ? 0 : size;
}

/* The next record's bytes, at any alignment. NULL when the window holds no whole one. */
static const uint8_t *cut_record(struct window *window, struct perf_event_header *header,
                                 bool *damaged)
{
    for (;;) {
        size_t skipped = SPROF_MIN(window->to_skip, window->end - window->at);
        window->at += skipped;
        window->to_skip -= skipped;
        if (window->end - window->at < sizeof(*header))
            return NULL;
        memcpy(header, window->bytes + window->at, sizeof(*header));
        if (header->type < SPROF_SIMPLEPERF_FIRST_RECORD || header->misc == 0)
            break;
        /* simpleperf keeps the upper half of a long record's size there. We need none so long. */
        window->to_skip = (uint64_t)header->misc << 16 | header->size;
    }
    *damaged = header->size < sizeof(*header);
    if (*damaged || header->size > window->end - window->at)
        return NULL;
    const uint8_t *record = window->bytes + window->at;
    window->at += header->size;
    window->to_skip = payload_size(
        header, sprof_cursor_over(record + sizeof(*header), header->size - sizeof(*header)));
    return record;
}

static void make_room(struct window *window)
{
    window->end -= window->at;
    memmove(window->bytes, window->bytes + window->at, window->end);
    window->at = 0;
}

static bool read_more(struct sprof_stream *stream)
{
    struct window *window = &stream->outer;
    make_room(window);
    size_t size = fread(window->bytes + window->end, 1,
                        SPROF_MIN(stream->unread, WINDOW_SIZE - window->end), stream->file);
    window->end += size;
    if (stream->unread != SPROF_TO_END_OF_FILE)
        stream->unread -= size;
    return size > 0;
}

static void begin_unpacking(struct sprof_stream *stream, const struct perf_event_header *header,
                            const uint8_t *record)
{
    struct sprof_cursor body =
        sprof_cursor_over(record + sizeof(*header), header->size - sizeof(*header));
    if (header->type == SPROF_PERF_COMPRESSED2)
        body = sprof_cursor_slice(&body, sprof_cursor_u64(&body));
    stream->packed = (ZSTD_inBuffer){body.at, body.left, 0};
    stream->records_allowed += body.left * SPROF_MAX_UNPACKED_RECORDS;
    stream->unpacking = body.left > 0;
    stream->damaged = body.failed;
}

static void unpack_more(struct sprof_stream *stream)
{
    struct window *window = &stream->inner;
    make_room(window);
    ZSTD_outBuffer out = {window->bytes, WINDOW_SIZE, window->end};
    stream->damaged = ZSTD_isError(ZSTD_decompressStream(stream->zstd, &out, &stream->packed));
    window->end = out.pos;
    stream->unpacking = stream->packed.pos < stream->packed.size || out.pos == out.size;
}

static bool is_drained(const struct window *window)
{
    return window->at == window->end && window->to_skip == 0;
}

static enum sprof_stream_end end_of(const struct sprof_stream *stream)
{
    if (ferror(stream->file))
        return SPROF_STREAM_UNREADABLE;
    bool drained = is_drained(&stream->outer) && is_drained(&stream->inner);
    if (stream->damaged || (stream->unread == 0 && !drained))
        return SPROF_STREAM_DAMAGED;
    bool all_read = stream->unread == 0 || stream->unread == SPROF_TO_END_OF_FILE;
    return all_read && drained ? SPROF_STREAM_COMPLETE : SPROF_STREAM_CUT;
}

static const struct perf_event_header *aligned(struct sprof_stream *stream, const void *record,
                                               size_t size)
{
    return (uintptr_t)record % sizeof(uint64_t) == 0 ? record
                                                     : memcpy(stream->aligned, record, size);
}

const struct perf_event_header *sprof_stream_next(struct sprof_stream *stream,
                                                  enum sprof_stream_end *end)
{
    while (!stream->damaged) {
        struct perf_event_header header;
        const uint8_t *record = cut_record(&stream->inner, &header, &stream->damaged);
        if (record && stream->records_allowed-- == 0) {
            *end = SPROF_STREAM_EXPANDS_TOO_FAR;
            return NULL;
        }
        if (record)
            return aligned(stream, record, header.size);
        if (stream->damaged)
            break;
        if (stream->unpacking) {
            unpack_more(stream);
            continue;
        }
        record = cut_record(&stream->outer, &header, &stream->damaged);
        if (!record) {
            if (!read_more(stream))
                break;
        } else if (header.type == SPROF_PERF_COMPRESSED || header.type == SPROF_PERF_COMPRESSED2) {
            begin_unpacking(stream, &header, record);
        } else {
            return aligned(stream, record, header.size);
        }
    }
    *end = end_of(stream);
    return NULL;
}
