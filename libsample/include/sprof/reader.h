/* Reads recordings. */
#ifndef SPROF_READER_H
#define SPROF_READER_H

#include "sprof/catalog.h"
#include "sprof/run.h"
#include "sprof/sample.h"

#ifdef __cplusplus
extern "C" {
#endif

struct sprof_read_options {
    size_t size;       /* ignored */
    const char *symfs; /* where binaries are sought when stacks have yet to be unwound; or NULL */
    bool skips_histories;  /* samples come without their branches, which is much quicker */
    bool may_skip_callers; /* a stack may be only its innermost frame, on its end, to save memory */
};

/* Streams the file at `path` ("-" for standard input) into `sink`, adding to `catalog` and filling
 * the empty `run` on the way; the caller clears `run` whatever the result. A sample's event and
 * the run's start are there before the sample is. Tallies, notes and attachments are final only at
 * the end. A file that is cut short or partly damaged still reads, with a note in `run`.
 * `options` may be NULL. */
bool sprof_read(const char *path, const struct sprof_read_options *options,
                struct sprof_catalog *catalog, struct sprof_run *run, struct sprof_sink sink,
                struct sprof_error *error);

#ifdef __cplusplus
}
#endif

#endif
