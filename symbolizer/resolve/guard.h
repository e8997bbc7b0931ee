/* Short of memory, libdw either ends the process or fails just as it does on a corrupt file, and
 * so does libelf. A guard turns both into `out_of_memory`. */
#ifndef SPROF_RESOLVE_GUARD_H
#define SPROF_RESOLVE_GUARD_H

#include <elfutils/libdw.h>

#include "resolve/findings.h"

/* From now on, `dwarf` may be read only by work under a guard. */
void sprof_guard_dwarf(Dwarf *dwarf);

/* False when memory ran out, now or earlier. The work may then have been left midway, and no
 * `Dwarf` that it used is fit to be read or ended. */
bool sprof_run_guarded(struct sprof_findings *findings, void (*work)(void *context), void *context);

#endif
