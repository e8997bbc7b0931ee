/* Names for code that has no symbol, where a jump proves what it is.
 * Both calls search sealed symbols, add to them and seal them again. */
#ifndef SPROF_RESOLVE_STUBS_H
#define SPROF_RESOLVE_STUBS_H

#include "resolve/symbols.h"

void sprof_name_plt_entries(struct sprof_symbols *symbols, Elf *elf,
                            struct sprof_findings *findings);

/* Gives a function the name of the one entry point that does nothing but jump to it. */
void sprof_name_jump_targets(struct sprof_symbols *symbols, const struct sprof_object *binary,
                             struct sprof_findings *findings);

#endif
