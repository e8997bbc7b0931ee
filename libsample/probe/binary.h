/* Finds the file that a probe's BINARY stands for. */
#ifndef SPROF_PROBE_BINARY_H
#define SPROF_PROBE_BINARY_H

#include "target/target.h"

/* `name` is a path, a program's name, or a library's, such as libc or libssl.so.3. A file that the
 * target has mapped comes first, even if it has been replaced or is in a container. The result is
 * for the caller to free; NULL when there is none. */
char *sprof_find_probed_binary(const char *name, const struct sprof_target *target,
                               struct sprof_run *run, struct sprof_error *error);

#endif
