/* Whether runs can be taken for whole recordings of the same work. */
#ifndef SPROF_DIFF_COMPARABLE_H
#define SPROF_DIFF_COMPARABLE_H

#include "diff/evidence.h"

/* If not, `reason` says why. */
bool sprof_runs_are_comparable(const sprof_evidence_list *runs, struct sprof_error *reason);

#endif
