/* Decides whether a comparison shows a regression, shows none, or cannot tell. */
#ifndef SPROF_DIFF_GATE_H
#define SPROF_DIFF_GATE_H

#include "diff/match.h"
#include "sprof/diff.h"

/* Sets the gate's outcome and reason from its limits. False when memory runs out. */
bool sprof_gate_decide(struct sprof_gate *gate, const struct sprof_runs *runs,
                       const struct sprof_map *matches, enum sprof_order order);

#endif
