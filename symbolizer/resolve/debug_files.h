/* Finds the debug files of a binary, and accepts only those that are provably its own. */
#ifndef SPROF_RESOLVE_DEBUG_FILES_H
#define SPROF_RESOLVE_DEBUG_FILES_H

#include "resolve/finder.h"
#include "resolve/package.h"

/* The first with DWARF, or else the first with a symbol table. Leaves `debug` closed if none. */
void sprof_locate_debug_file(const struct sprof_search *search, const struct sprof_object *binary,
                             struct sprof_object *debug);

/* Loads and links the file into which dwz moved part of `debug`'s DWARF, if it did.
 * False when one is needed and cannot be had. */
bool sprof_locate_shared_debug_file(const struct sprof_search *search,
                                    const struct sprof_object *debug, struct sprof_object *shared);

/* Adds each .dwp that is named after the module or its debug file. */
void sprof_locate_packages(const struct sprof_search *search, const struct sprof_object *debug,
                           struct sprof_package *package);

#endif
