/* Describes generated code from what the recorder saved of it. */
#ifndef SPROF_RESOLVE_JIT_CODE_H
#define SPROF_RESOLVE_JIT_CODE_H

#include "resolve/functions.h"
#include "sprof/jit.h"

/* Of one module. A zeroed one is empty. */
struct sprof_jit_facts {
    struct sprof_jit_process process;
    struct sprof_map lines; /* by address */
    struct sprof_map files; /* a set, which functions point into */
};

/* Ignores the kinds that are not its own. False when memory runs out. */
bool sprof_jit_facts_add(struct sprof_jit_facts *facts, const struct sprof_attachment *attachment);
void sprof_jit_facts_free(struct sprof_jit_facts *facts);

/* A function's tiers are one function. In both, the function is NULL when memory runs out. */
struct sprof_frame sprof_jit_frame(struct sprof_jit_facts *facts, struct sprof_functions *functions,
                                   const char *symbol, uint64_t addr);
struct sprof_frame sprof_unnamed_jit_frame(const struct sprof_jit_facts *facts,
                                           struct sprof_functions *functions);

/* Whether it came from the second, in a recording that says which process it was. */
bool sprof_is_unnamed_code_of_process(const struct sprof_function *function);

#endif
