/* Free Pascal's symbols, which libiberty does not read. */
#ifndef SPROF_RESOLVE_PASCAL_H
#define SPROF_RESOLVE_PASCAL_H

#include "resolve/names.h"

/* Sets `name` to UNIT.OWNER.ROUTINE. False for any other kind of symbol. */
bool sprof_demangle_pascal(struct sprof_name *name, const char *symbol);

#endif
