/* Stacks and places with their library frames left out, so that a sample lands on the innermost
 * line of the user's own. A stack or place with no such line stays whole. */
#ifndef SPROF_ANALYSIS_OWN_CODE_H
#define SPROF_ANALYSIS_OWN_CODE_H

#include "analysis/ownership.h"

struct sprof_own_code {
    struct sprof_ownership ownership;
    SPROF_VEC(struct sprof_place) places; /* by location; without frames where none is own */
    SPROF_VEC(uint32_t) stacks;           /* by stack; an end where no frame is own */
    struct sprof_arena frames;
};

/* Adds the shortened stacks to the catalog. These two are false when memory runs out. */
bool sprof_own_code_init(struct sprof_own_code *own, struct sprof_catalog *catalog,
                         const struct sprof_resolver *resolver, struct sprof_strings own_dirs);

/* Takes in the locations that were resolved since. */
bool sprof_own_code_update(struct sprof_own_code *own, const struct sprof_resolver *resolver);
void sprof_own_code_clear(struct sprof_own_code *own);

/* A zeroed `own` changes nothing in these two. The second is NULL where the place stays whole. */
uint32_t sprof_own_stack(const struct sprof_own_code *own, uint32_t stack);
const struct sprof_place *sprof_own_place(const struct sprof_own_code *own, uint32_t location);

#endif
