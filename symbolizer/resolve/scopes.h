/* What one walk over a unit's DIEs finds. */
#ifndef SPROF_RESOLVE_SCOPES_H
#define SPROF_RESOLVE_SCOPES_H

#include <elfutils/libdw.h>

#include "resolve/findings.h"
#include "resolve/ranges.h"
#include "sprof/resolver.h"

struct sprof_code_origin {
    uint64_t start;        /* of all real code */
    uint64_t missing_base; /* of the unit's range lists, where libdw cannot know it */
};

/* A function's code or an inlined copy of it; or, among `owners`, whatever qualifies a name. */
struct sprof_dwarf_scope {
    Dwarf_Die die;
    uint32_t outer; /* the index of the scope that it lies in, or SPROF_NO_ID */
    /* The rest is for the owner to remember. */
    uint32_t call_line;
    const char *call_file;
    struct sprof_function *function;
    const char *raw_name;
    bool is_described;
};

struct sprof_scope_list {
    SPROF_VEC(struct sprof_dwarf_scope) all;
    struct sprof_ranges innermost;
};

struct sprof_scopes {
    struct sprof_scope_list code;   /* by address */
    struct sprof_scope_list owners; /* by DIE offset; only where names are qualified */
};

/* Whether the unit's language has namespaces and methods. */
bool sprof_has_qualified_names(Dwarf_Die *unit);

/* Adds the DIE's address ranges with the value and rank of `model`. Those of code that the linker
 * discarded start below `origin.start`, and are left out. Returns whether there were any. */
bool sprof_add_die_ranges(struct sprof_ranges *ranges, Dwarf_Die *die, struct sprof_range model,
                          struct sprof_code_origin origin, struct sprof_findings *findings);

/* Fills zeroed scopes. */
void sprof_scopes_read(struct sprof_scopes *scopes, Dwarf_Die *unit,
                       struct sprof_code_origin origin, struct sprof_findings *findings);
void sprof_scopes_free(struct sprof_scopes *scopes);

/* These two return NULL when there is none. */
struct sprof_dwarf_scope *sprof_scope_at(const struct sprof_scope_list *list, uint64_t position);
struct sprof_dwarf_scope *sprof_scope_outer(const struct sprof_scope_list *list,
                                            const struct sprof_dwarf_scope *scope);

#endif
