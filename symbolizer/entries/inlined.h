/* Finds the copies of a function that the compiler put inside others, which no probe sees. */
#ifndef SPROF_ENTRIES_INLINED_H
#define SPROF_ENTRIES_INLINED_H

#include "resolve/binary_state.h"

/* `name` is a symbol, or as a user typed it. It reads all the binary's DWARF. False when memory
 * runs out. */
bool sprof_count_inlined_copies(struct sprof_binary *binary, const char *name, size_t *count);

#endif
