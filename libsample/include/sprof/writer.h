/* Writes a recording, as docs/maintainers/recording-format.md describes it. */
#ifndef SPROF_WRITER_H
#define SPROF_WRITER_H

#include "sprof/catalog.h"
#include "sprof/run.h"
#include "sprof/sample.h"

struct sprof_writer;

/* The first call to flush or finish puts the recording at `path`, with mode 0600. A recording that
 * is there becomes `path`.old; any other file with content is refused, and so is a path that
 * another writer has open. A device or FIFO is written as it is, and "-" is standard output.
 * `catalog` and `run` must outlive the writer, which saves their new contents with each chunk.
 * Flush before resetting the catalog. */
struct sprof_writer *sprof_writer_create(const char *path, const struct sprof_catalog *catalog,
                                         const struct sprof_run *run, struct sprof_error *error);

/* The sink that adds samples to the recording. */
struct sprof_sink sprof_writer_sink(struct sprof_writer *writer);

/* Appends a chunk with everything so far, so that it survives the recorder's death. */
bool sprof_writer_flush(struct sprof_writer *writer, struct sprof_error *error);

/* Flushes, and marks the recording as complete. */
bool sprof_writer_finish(struct sprof_writer *writer, struct sprof_error *error);

/* Closes the file and frees the writer. Without sprof_writer_finish it reads as incomplete. */
void sprof_writer_close(struct sprof_writer *writer);

/* For a recording that was refused: removes the file, puts the old one back, frees the writer. */
void sprof_writer_discard(struct sprof_writer *writer);

#endif
