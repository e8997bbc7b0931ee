/* Keeps a module that is stripped on one side from passing for code that came or went. */
#ifndef SPROF_DIFF_UNEVEN_H
#define SPROF_DIFF_UNEVEN_H

#include "diff/runs.h"

/* Where a module mostly lacks names on one side only, or lines if `needs_lines`, its rows become
 * one, with a note. The costs must be ones that add up. False when memory runs out. */
bool sprof_merge_uneven_modules(struct sprof_runs *runs, bool needs_lines);

#endif
