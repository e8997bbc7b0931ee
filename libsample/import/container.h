/* Reads what surrounds the records of a perf.data file: its header, attrs and feature sections. */
#ifndef SPROF_IMPORT_CONTAINER_H
#define SPROF_IMPORT_CONTAINER_H

#include <stdio.h>

#include "import/format.h"
#include "import/metadata.h"

/* Set `file`, just past the magic, and zero the rest. */
struct sprof_container {
    FILE *file;
    FILE *copy;    /* owned: stands in for a pipe, since the features follow the data */
    uint64_t base; /* where the magic is in `file` */
    uint64_t size; /* from there */

    bool is_pipe_mode;
    bool is_unfinished; /* the recorder never came back to complete the header */
    bool is_folder_part;
    bool lacks_features; /* some that the header promises */
    struct sprof_perf_section data;
    struct sprof_perf_section first_records; /* simpleperf may keep its opening mappings apart */
};

/* Messages lack the file's name. */
bool sprof_container_open(struct sprof_container *container, struct sprof_metadata *metadata,
                          struct sprof_error *error);

/* Not for pipe mode, where the records simply follow. False past the end of the file. */
bool sprof_container_seek(const struct sprof_container *container, uint64_t offset);

void sprof_container_close(struct sprof_container *container);

#endif
