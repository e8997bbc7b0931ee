/* Makes a recording that needs none of its binaries or sources, as docs/sharing.md describes. */
#ifndef SPROF_PACK_H
#define SPROF_PACK_H

#include "sprof/input.h"

struct sprof_pack_options {
    /* May be the input. A file already there becomes `path`.old, and "-" is standard output. */
    const char *path;
};

/* False unless there is one input and an output. Reads no file. */
bool sprof_pack_check(const struct sprof_input *input, const struct sprof_pack_options *options,
                      struct sprof_error *error);

/* Keeps every sample, whatever the input's filters. What could not be found goes to the input's
 * notes. A failure leaves the files as they were. */
bool sprof_pack(const struct sprof_input *input, const struct sprof_pack_options *options,
                struct sprof_error *error);

#endif
