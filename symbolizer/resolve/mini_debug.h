/* MiniDebugInfo: the symbols beyond its exports that a stripped binary keeps in .gnu_debugdata. */
#ifndef SPROF_RESOLVE_MINI_DEBUG_H
#define SPROF_RESOLVE_MINI_DEBUG_H

#include "resolve/object.h"

/* False, leaving `mini` closed, when there is none or it cannot be read. */
bool sprof_open_mini_debug_info(const struct sprof_object *binary, struct sprof_object *mini,
                                struct sprof_findings *findings);

#endif
