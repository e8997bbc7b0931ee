/* Demangles as binutils does: whole, with return types, clone marks and versions. */
#ifndef SPROF_SYMBOLIZE_DEMANGLE_H
#define SPROF_SYMBOLIZE_DEMANGLE_H

#include "support/buffer.h"

/* Replaces the contents of `name` with the text and a NUL. False when the symbol is not C++ or
 * Rust, when the text would pass 256 KiB, or when memory runs out. */
bool sprof_demangle_whole(struct sprof_buffer *name, const char *symbol);

#endif
