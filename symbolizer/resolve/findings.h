/* What went wrong while reading one binary. A flag stays set, so that the work goes on with what
 * is left and its owner looks once, at the end. */
#ifndef SPROF_RESOLVE_FINDINGS_H
#define SPROF_RESOLVE_FINDINGS_H

#include <stdbool.h>

struct sprof_findings {
    bool out_of_memory;
    bool corrupt;
    bool has_shifted_files; /* BOLT has spoilt the numbers of a unit's source files */
    bool lacks_split_unit;
    bool has_dwarf_package;
    bool lacks_shared_debug_file;
    bool saw_foreign_debug_file;
    int download_errno; /* why debuginfod gave nothing; 0 unless it was asked */
};

/* Passes on the outcome of an allocation. */
static inline bool sprof_allocated(struct sprof_findings *findings, bool succeeded)
{
    if (!succeeded)
        findings->out_of_memory = true;
    return succeeded;
}

#endif
