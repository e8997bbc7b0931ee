/* The file that -o names, as a stream. */
#ifndef SPROF_EXPORT_OUTPUT_H
#define SPROF_EXPORT_OUTPUT_H

#include <stdio.h>

#include "sprof/output.h"

/* Must not move once it is started. */
struct sprof_export_file {
    FILE *stream;
    struct sprof_output output;
    bool is_abandoned;
    bool has_failed;
    struct sprof_error failure;
};

/* Refuses a path that holds a recording. Any other file stays as it is until the finish. */
bool sprof_export_file_start(struct sprof_export_file *file, const char *path,
                             struct sprof_error *error);

/* Closes the stream. Unless `is_wanted`, it drops the file and leaves `error` alone. */
bool sprof_export_file_finish(struct sprof_export_file *file, bool is_wanted,
                              struct sprof_error *error);

#endif
