/* A sample that is not precise lands after the instruction that caused it. This finds that one. */
#ifndef SPROF_CODE_SKID_H
#define SPROF_CODE_SKID_H

#include "code/code.h"

enum sprof_suspect {
    SPROF_SUSPECT_LOAD = 1 << 0,
    SPROF_SUSPECT_BRANCH = 1 << 1
};

/* Whether, in every recording, the event's samples land on their cause. */
bool sprof_lands_exactly(const struct sprof_profile *profile, size_t event);

/* None for an event that is exact, or that no slow instruction causes. */
unsigned sprof_suspects_of(const struct sprof_profile *profile, size_t event);

/* Shares of a function's samples. */
struct sprof_landing {
    double share; /* on the instruction */
    double heat;  /* in its block */
};

/* `landings` has one for each instruction of the routine. NULL when none is likely. */
const struct sprof_instruction *sprof_likely_cause(const struct sprof_routine *routine,
                                                   const struct sprof_landing *landings,
                                                   const struct sprof_instruction *landed,
                                                   unsigned suspects);

#endif
