/* Says which function a scope belongs to, and where it was inlined. */
#ifndef SPROF_RESOLVE_DESCRIBE_H
#define SPROF_RESOLVE_DESCRIBE_H

#include "resolve/functions.h"
#include "resolve/symbols.h"
#include "resolve/units.h"

struct sprof_describer {
    struct sprof_units *units;
    const struct sprof_symbols *symbols;
    struct sprof_functions *functions;
    struct sprof_map by_origin; /* starts zeroed, and is the owner's to clear */
};

/* Fills in the scope, once. Its function stays NULL when the DWARF gives no name. */
void sprof_describe_scope(struct sprof_describer *describer, struct sprof_dwarf_scope *scope);

/* A function's names as the compiler wrote them, or NULL. */
const char *sprof_die_name(Dwarf_Die *die);
const char *sprof_die_linkage_name(Dwarf_Die *die);

#endif
