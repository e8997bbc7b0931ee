/* Names addresses of one binary in the words of `addr2line -afi`, as docs/from-perf.md describes.
 * One thread at a time may use a symbolizer. */
#ifndef SPROF_SYMBOLIZE_H
#define SPROF_SYMBOLIZE_H

#include <stdio.h>

#include "sprof/input.h"

struct sprof_symbolize_options {
    const char *symfs; /* the folder that stands for the root; or NULL */
    struct sprof_strings debug_dirs;
    bool demangle;
};

struct sprof_symbolizer;

/* NULL when the file is not a program or library that can be read. */
struct sprof_symbolizer *sprof_symbolizer_open(const char *path,
                                               const struct sprof_symbolize_options *options,
                                               struct sprof_error *error);
void sprof_symbolizer_close(struct sprof_symbolizer *symbolizer);

/* Writes the answers for ELF addresses, in the order given. It is quickest with many at once, and
 * takes memory in proportion to them. The caller checks `out` for write errors. */
bool sprof_symbolizer_write(struct sprof_symbolizer *symbolizer, const uint64_t *addresses,
                            size_t count, FILE *out, struct sprof_error *error);

/* Says why the answers so far lack names or lines, and the remedy. False when nothing is amiss. */
bool sprof_symbolizer_note(const struct sprof_symbolizer *symbolizer, struct sprof_error *note);

#endif
