#ifndef SPROF_RESOLVE_PATHS_H
#define SPROF_RESOLVE_PATHS_H

#include "support/arena.h"

/* Joins a source path, where an absolute part replaces those before it, and removes "." and "..".
 * It stays relative only if the compiler recorded no absolute folder. NULL when memory runs out. */
const char *sprof_source_path(struct sprof_arena *arena, const char *base, const char *folder,
                              const char *name);

/* Likewise, with every "." and ".." left in. */
const char *sprof_raw_source_path(struct sprof_arena *arena, const char *base, const char *folder,
                                  const char *name);

#endif
