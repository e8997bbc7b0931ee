/* One function's source and instructions with their samples, as docs/instructions.md describes. */
#ifndef SPROF_ANNOTATE_H
#define SPROF_ANNOTATE_H

#include <stdio.h>

#include "sprof/input.h"

#ifdef __cplusplus
extern "C" {
#endif

struct sprof_annotate_options {
    const char *function; /* its name, or a part of it */
    bool all;             /* every instruction, and not only the hot regions */
    size_t width;         /* 0: no limit */
    bool colour;
};

/* When the name is ambiguous it fails, and the input's `take_note` gets the candidates.
 * The caller checks `out` for write errors. */
bool sprof_annotate(const struct sprof_input *input, const struct sprof_annotate_options *options,
                    FILE *out, struct sprof_error *error);

/* Draws the structs of that name, with each field's cost. Of the options, it takes only the width
 * and the colour. */
bool sprof_annotate_type(const struct sprof_input *input, const char *type,
                         const struct sprof_annotate_options *options, FILE *out,
                         struct sprof_error *error);

#ifdef __cplusplus
}
#endif

#endif
