/* Free Pascal's .debug_frame is malformed on 64-bit targets. */
#ifndef SPROF_UNWIND_PASCAL_H
#define SPROF_UNWIND_PASCAL_H

#include <stddef.h>
#include <stdint.h>

/* Rewrites a copy of the section in the standard form. Entries that have it already stay. */
void sprof_repair_pascal_entries(uint8_t *section, size_t size);

#endif
