/* Finds in what kind of code stacks were cut, since the remedy depends on it. */
#ifndef SPROF_SUMMARY_CUT_CODE_H
#define SPROF_SUMMARY_CUT_CODE_H

#include "analysis/profile.h"
#include "sprof/stack_end.h"

enum sprof_cut_code sprof_cut_code_of(const struct sprof_profile *profile,
                                      enum sprof_stack_end end);

#endif
