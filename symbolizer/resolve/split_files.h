/* Looks at the files of split DWARF before libdw does, which would wait for ever on a FIFO. */
#ifndef SPROF_RESOLVE_SPLIT_FILES_H
#define SPROF_RESOLVE_SPLIT_FILES_H

#include "resolve/object.h"

/* False when a path where libdw seeks the skeleton's other half is not a regular file. */
bool sprof_split_files_are_safe(const struct sprof_object *debug, Dwarf_Die *skeleton);

#endif
