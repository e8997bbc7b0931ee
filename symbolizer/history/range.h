/* Checks a range of straight code against the disassembly. */
#ifndef SPROF_HISTORY_RANGE_H
#define SPROF_HISTORY_RANGE_H

#include "history/history.h"

/* Sets the verdict and the branch count from the range's two ends. With `may_be_interrupted`, its
 * last instruction need not be a branch. */
void sprof_judge_range(struct sprof_code *code, struct sprof_range_count *range,
                       bool may_be_interrupted);

typedef void sprof_branch_visitor(void *context, struct sprof_position branch);

/* Visits the conditional branches that a range ran through without taking them, in order. In an
 * unchecked range, those are the ones that the history has seen taken at another time. */
void sprof_visit_untaken(const struct sprof_history *history, const struct sprof_range_count *range,
                         sprof_branch_visitor *visit, void *context);

#endif
