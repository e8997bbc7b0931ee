/* The file that -o names. */
#ifndef SPROF_EXPORT_OUTPUT_H
#define SPROF_EXPORT_OUTPUT_H

#include <stdio.h>

#include "sprof/input.h"

/* False when `path`, which may be NULL, is one of the recordings. */
bool sprof_check_not_input(const struct sprof_strings *recordings, const char *path,
                           struct sprof_error *error);

/* Must not move once it is started. */
struct sprof_export_file {
    FILE *stream;
    const char *path;
    int fd;
    int failure; /* the first errno */
    bool is_abandoned;
};

/* The file is untouched until the stream has output for it, so a refusal leaves an old one. */
bool sprof_export_file_start(struct sprof_export_file *file, const char *path,
                             struct sprof_error *error);

/* Closes the stream. Unless `is_wanted`, it drops what is unwritten and leaves `error` alone. */
bool sprof_export_file_finish(struct sprof_export_file *file, bool is_wanted,
                              struct sprof_error *error);

#endif
