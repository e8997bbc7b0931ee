/* What only a walk over whole units can tell: the global variables, the scope of a type's name, and
 * the definition of a type that another unit only declares. The other units are walked only when
 * the one at hand does not have the answer. No answer depends on what was asked before. */
#ifndef SPROF_FIELD_SURVEY_H
#define SPROF_FIELD_SURVEY_H

#include "resolve/locations.h"

/* Thread-local variables have addresses of their own, from here. */
#define SPROF_TLS_START (UINT64_C(1) << 62)

/* Starts zeroed but for `units`. */
struct sprof_survey {
    struct sprof_units *units;
    Dwarf_CU *at_hand; /* the unit of the code that asks; the owner keeps it up to date */
    struct sprof_arena names;
    /* From walks over all of one unit. */
    struct sprof_map own_variables; /* by unit */
    struct sprof_map scopes;        /* by a type's DIE */
    /* From the one walk over the outer DIEs of all units. */
    struct sprof_map walked;      /* a set of units */
    struct sprof_map definitions; /* by qualified name */
    struct sprof_map globals;     /* by address */
    bool is_complete;
};

void sprof_survey_clear(struct sprof_survey *survey);

/* The variable that starts at an address. */
bool sprof_find_global(struct sprof_survey *survey, uint64_t address, Dwarf_Die *variable);

/* A variable that has no place, such as another module's, that the unit at hand declares. */
bool sprof_find_external(struct sprof_survey *survey, const char *symbol, Dwarf_Die *variable);

/* Such as "std::chrono::", or "". */
const char *sprof_scope_of_type(struct sprof_survey *survey, Dwarf_Die *type);

/* False when there is none, or there are several that differ. */
bool sprof_find_definition(struct sprof_survey *survey, Dwarf_Die *declaration,
                           Dwarf_Die *definition);

/* Follows a reference, also one that the DIE inherits. `target` may be `die`. */
bool sprof_die_follow(Dwarf_Die *die, unsigned name, Dwarf_Die *target);
uint64_t sprof_die_number(Dwarf_Die *die, unsigned name, uint64_t otherwise);

/* The first child, and then each one after it. A link that leads backwards ends the list. */
#define SPROF_EACH_CHILD(child, parent)                                                            \
    for (bool more = dwarf_child((parent), (child)) == 0; more; more = sprof_die_next(child))
bool sprof_die_next(Dwarf_Die *die);

#endif
