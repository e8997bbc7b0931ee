/* Assembly often gives its functions no size. Where a symbol table lists every function, such a one
 * reaches to whatever comes next. */
#ifndef SPROF_RESOLVE_SIZELESS_H
#define SPROF_RESOLVE_SIZELESS_H

#include "resolve/symbols.h"

/* Fills empty `sizeless` with those of the object's .symtab, each with the size that it can have.
 * `described` holds the code that has unwind entries, which gives bounds of its own. */
void sprof_read_sizeless(struct sprof_symbols *sizeless, const struct sprof_object *object,
                         const struct sprof_ranges *described, struct sprof_findings *findings);

#endif
