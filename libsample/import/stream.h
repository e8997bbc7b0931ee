/* Cuts perf.data's data into records, opening compressed ones and stepping over trace payloads. */
#ifndef SPROF_IMPORT_STREAM_H
#define SPROF_IMPORT_STREAM_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#define SPROF_TO_END_OF_FILE UINT64_MAX

/* For each compressed byte. Real records differ in their times, and take a byte or more each. */
#define SPROF_MAX_UNPACKED_RECORDS 64

enum sprof_stream_end {
    SPROF_STREAM_COMPLETE,
    SPROF_STREAM_CUT,
    SPROF_STREAM_DAMAGED,
    SPROF_STREAM_EXPANDS_TOO_FAR,
    SPROF_STREAM_UNREADABLE /* errno says why */
};

struct sprof_stream;

/* Over the next `size` bytes of `file`, which need not be seekable. NULL when memory runs out. */
struct sprof_stream *sprof_stream_new(FILE *file, uint64_t size);
void sprof_stream_free(struct sprof_stream *stream);

/* A whole record, 8-byte aligned and valid until the next call; or NULL, with the reason. */
const struct perf_event_header *sprof_stream_next(struct sprof_stream *stream,
                                                  enum sprof_stream_end *end);

#endif
