/* Samples are offsets in a binary, and its debug file knows only addresses. Without the binary, its
 * program headers alone lead from one to the other. */
#ifndef SPROF_RESOLVE_STAND_IN_H
#define SPROF_RESOLVE_STAND_IN_H

#include "resolve/object.h"

/* Opens `headers` with those of the binary that `debug` was split from, for a recording that has
 * none. False when the debug file does not settle where the code lay. */
bool sprof_rebuild_headers(struct sprof_object *headers, const struct sprof_object *debug,
                           struct sprof_findings *findings);

#endif
