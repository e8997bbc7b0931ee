/* Names global variables by address, from a module's symbols or from those that were packed. */
#ifndef SPROF_RESOLVE_VARIABLES_H
#define SPROF_RESOLVE_VARIABLES_H

#include "resolve/names.h"
#include "sprof/resolver.h"
#include "sprof/sample.h"
#include "support/map.h"

struct sprof_variable {
    uint32_t module;
    uint64_t start; /* an ELF address */
    uint64_t size;
    const char *symbol;
    bool is_packed; /* and so already demangled */
};

/* Set the first two fields and zero the rest. A module is indexed when first asked about. Running
 * out of memory sets `failed` for good. */
struct sprof_variables {
    const struct sprof_catalog *catalog;
    const struct sprof_resolver *resolver;
    struct sprof_map modules;
    bool failed;
};

void sprof_variables_clear(struct sprof_variables *variables);

/* The one that a sample is about, or NULL. `data` is the sample's, or NULL for a wait. It lasts
 * until they are cleared. */
const struct sprof_variable *sprof_find_variable(struct sprof_variables *variables,
                                                 uint32_t attributes,
                                                 const struct sprof_sample_data *data);

void sprof_name_variable(struct sprof_name *name, const struct sprof_variable *variable);

/* For a pack. False when memory runs out. */
bool sprof_attach_variable(struct sprof_catalog *catalog, const struct sprof_variable *variable);

#endif
