/* Tells the user's own code from library code. It goes by recorded paths alone, so that a packed
 * recording gives the same answer on any machine. */
#ifndef SPROF_ANALYSIS_OWNERSHIP_H
#define SPROF_ANALYSIS_OWNERSHIP_H

#include "sprof/input.h"
#include "sprof/resolver.h"
#include "support/arena.h"
#include "support/map.h"

/* Running out of memory sets `failed` for good. */
struct sprof_ownership {
    const struct sprof_catalog *catalog;
    bool is_told;     /* `folders` are the user's; otherwise, they are toolchains that were found */
    bool runs_python; /* so its interpreter is a library, wherever it was built */
    SPROF_VEC(const char *) folders;
    struct sprof_arena texts;
    struct sprof_map verdicts;
    bool failed;
};

/* With no `own_dirs`, it guesses. */
struct sprof_ownership sprof_ownership_of(const struct sprof_catalog *catalog,
                                          const struct sprof_resolver *resolver,
                                          struct sprof_strings own_dirs);
void sprof_ownership_clear(struct sprof_ownership *ownership);

bool sprof_is_own(struct sprof_ownership *ownership, const struct sprof_frame *frame);

/* Whether it is CPython's program or its library. */
bool sprof_is_python_interpreter(const struct sprof_module *module);

bool sprof_has_python_functions(const struct sprof_resolver *resolver);

#endif
