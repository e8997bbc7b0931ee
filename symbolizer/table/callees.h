/* The way down from a stack to those that lie on it, among some or all of a profile's stacks. */
#ifndef SPROF_TABLE_CALLEES_H
#define SPROF_TABLE_CALLEES_H

#include "analysis/profile.h"

struct sprof_callee_links {
    uint32_t first_callee; /* of the segment's last stack */
    uint32_t next_sibling; /* of its first; 0 while the segment is not linked */
};

struct sprof_callees {
    const struct sprof_profile *profile;
    SPROF_VEC(struct sprof_callee_links) links; /* by segment */
};

/* With no stack, or with all. False when memory runs out; the caller clears it either way. */
bool sprof_callees_init(struct sprof_callees *callees, const struct sprof_profile *profile);
bool sprof_callees_of_all(struct sprof_callees *callees, const struct sprof_profile *profile);
void sprof_callees_clear(struct sprof_callees *callees);

/* Adds a cell's stack, with its callers. Forgetting each that was added leaves none. */
void sprof_callees_add(struct sprof_callees *callees, uint32_t stack);
void sprof_callees_forget(struct sprof_callees *callees, uint32_t stack);

/* Both are 0 when there is none. */
uint32_t sprof_first_callee(const struct sprof_callees *callees, uint32_t stack);
uint32_t sprof_next_sibling(const struct sprof_callees *callees, uint32_t stack);

#endif
