/* The two forms of `perf script` text. No reader takes both at once. */
#ifndef SPROF_EXPORT_PERF_SCRIPT_H
#define SPROF_EXPORT_PERF_SCRIPT_H

#include "export/with_history.h"

#define SPROF_PERF_SCRIPT_OPTION "--format perf-script"

/* Mappings and branch histories, for llvm-profgen. */
bool sprof_write_script_branches(const struct sprof_history *history, FILE *out,
                                 struct sprof_error *error);

/* The lead event's call stacks, with names, for Firefox Profiler and speedscope. */
bool sprof_write_script_stacks(struct sprof_profile *profile, FILE *out, struct sprof_error *error);

#endif
