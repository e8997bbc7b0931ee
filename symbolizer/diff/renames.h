/* Finds a module, thread or process that has another name on the other side. */
#ifndef SPROF_DIFF_RENAMES_H
#define SPROF_DIFF_RENAMES_H

#include "diff/runs.h"

/* For rows that are nothing but a name. When each side has just one costly name that the other
 * lacks, the old rows take the new name, with a note. False when memory runs out. */
bool sprof_follow_rename(struct sprof_runs *runs);

#endif
