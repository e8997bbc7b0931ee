/* Words for the ways that a stack can end. */
#ifndef SPROF_STACK_END_H
#define SPROF_STACK_END_H

#include "sprof/catalog.h"
#include "sprof/run.h"

/* The code in which most of some cut stacks end. */
enum sprof_cut_code {
    SPROF_CUT_IN_OTHER,
    SPROF_CUT_IN_GO,
    SPROF_CUT_IN_CGO, /* in the call from Go to C */
    SPROF_CUT_IN_JIT,
    SPROF_CUT_IN_BARE_JVM,   /* whose compiled code keeps no frame pointers */
    SPROF_CUT_IN_FRAMED_JIT, /* of a runtime that is seen to keep them */
    SPROF_CUT_CODE_COUNT
};

/* Why stacks of the run were cut, and the remedy, to follow "N% of stacks". NULL for an end that is
 * no cut. */
const char *sprof_stack_cut_advice(enum sprof_stack_end end, const struct sprof_run *run,
                                   enum sprof_cut_code code);

#endif
