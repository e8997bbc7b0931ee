/* Writes a profile in another tool's format, as docs/sharing.md describes. */
#ifndef SPROF_EXPORT_H
#define SPROF_EXPORT_H

#include <stdio.h>

#include "sprof/input.h"

struct sprof_export_options {
    const char *format; /* in any letter case; NULL: the path's extension says */
    const char *path;   /* the file to write, once the input has been read; or NULL */
    const char *root;   /* command, process or thread, to start each folded stack with; or NULL */
    bool leaves_out_history;
    bool out_is_terminal;
};

/* False when the format is missing or unknown. Reads no file. */
bool sprof_export_check(const struct sprof_export_options *options, struct sprof_error *error);

/* Without a path it writes to `out`, which the caller checks for write errors. */
bool sprof_export(const struct sprof_input *input, const struct sprof_export_options *options,
                  FILE *out, struct sprof_error *error);

#endif
