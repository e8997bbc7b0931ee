/* Names global variables by address. */
#ifndef SPROF_RESOLVE_VARIABLES_H
#define SPROF_RESOLVE_VARIABLES_H

#include "resolve/names.h"
#include "sprof/resolver.h"

struct sprof_variable {
    uint64_t start; /* an ELF address */
    uint64_t size;
    struct sprof_name name;
};

/* The variable that a set of attributes points into, by the module's symbols or by those that were
 * packed. False when there is none, or no symbol holds it. */
bool sprof_find_variable(const struct sprof_catalog *catalog, const struct sprof_resolver *resolver,
                         const struct sprof_attributes *attributes,
                         struct sprof_variable *variable);

/* Attaches each variable that the catalog's attributes point into. False when memory runs out. */
bool sprof_attach_variables(struct sprof_catalog *catalog, const struct sprof_resolver *resolver);

#endif
