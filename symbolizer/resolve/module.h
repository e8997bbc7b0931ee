/* Names the locations of one module of a catalog. Modules share nothing that changes, so each may
 * be resolved on a thread of its own. */
#ifndef SPROF_RESOLVE_MODULE_H
#define SPROF_RESOLVE_MODULE_H

#include "resolve/binary.h"
#include "resolve/functions.h"
#include "resolve/jit_code.h"
#include "resolve/packed.h"
#include "resolve/ranges.h"

struct sprof_request {
    struct sprof_location location;
    struct sprof_place *place; /* for the answer */
};

/* Starts zeroed but for `module`. */
struct sprof_module_resolver {
    const struct sprof_module *module;
    SPROF_VEC(struct sprof_request) requests;
    SPROF_VEC(const struct sprof_attachment *) saved_symbols;
    size_t indexed_symbol_count;
    struct sprof_ranges saved_ranges;
    struct sprof_jit_facts jit;
    struct sprof_packed packed; /* until the binary takes it */
    struct sprof_binary *binary;
    struct sprof_functions functions; /* those that do not come from the binary */
    struct sprof_arena frames;
    const char *note;
};

/* Answers the requests, which it leaves sorted. False when memory runs out. */
bool sprof_module_resolve(struct sprof_module_resolver *resolver, struct sprof_finder *finder);
void sprof_module_resolver_free(struct sprof_module_resolver *resolver);

#endif
