/* Words for the ways that a stack can end. */
#ifndef SPROF_STACK_END_H
#define SPROF_STACK_END_H

#include "sprof/catalog.h"

/* Why a stack was cut, and the remedy, to follow "N% of stacks". NULL for an end that is no cut. */
const char *sprof_stack_cut_advice(enum sprof_stack_end end, bool copied_by_bpf);

#endif
