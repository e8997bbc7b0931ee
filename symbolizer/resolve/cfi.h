/* The bounds of functions, from the unwind tables that stripping leaves in place. */
#ifndef SPROF_RESOLVE_CFI_H
#define SPROF_RESOLVE_CFI_H

#include "resolve/object.h"
#include "resolve/ranges.h"

/* Fills and seals `functions`. False when memory runs out. */
bool sprof_read_function_bounds(const struct sprof_object *binary, const struct sprof_object *debug,
                                struct sprof_ranges *functions);

#endif
