/* The spool's thread does all of a recording's file work, so that no disk or pipe can hold up the
 * draining of rings. A file is known by its stamp: the Unix time of its start, in ms. */
#ifndef SPROF_RECORD_SPOOL_H
#define SPROF_RECORD_SPOOL_H

#include "sprof/recorder.h"

/* What a chunk adds to its file. */
struct sprof_chunk_counts {
    uint64_t samples;
    uint64_t dropped;
};

/* After a failed write, the rest of that file is passed over. */
struct sprof_spool_news {
    struct sprof_chunk_counts unwritten; /* since the last news */
    uint64_t failed_stamp;               /* of the last file that failed; 0: none */
    struct sprof_error error;            /* why it did */
};

struct sprof_spool;

/* Opens the first file at once. `options` must outlive the spool. */
struct sprof_spool *sprof_spool_open(const struct sprof_record_options *options, uint64_t stamp_ms,
                                     struct sprof_error *error);

/* These two never wait, and are false when memory runs out. A chunk that follows the end of a file
 * starts the next. */
bool sprof_spool_add(struct sprof_spool *spool, uint64_t stamp_ms, const void *bytes, size_t size,
                     struct sprof_chunk_counts counts);
bool sprof_spool_end_file(struct sprof_spool *spool);

/* The memory held by what is not yet written. The caller keeps it bounded. */
size_t sprof_spool_backlog(const struct sprof_spool *spool);

void sprof_spool_take_news(struct sprof_spool *spool, struct sprof_spool_news *news);

/* These two wait for the backlog. A file that got no chunk leaves no trace. */
void sprof_spool_wait(struct sprof_spool *spool);
void sprof_spool_close(struct sprof_spool *spool);

#endif
