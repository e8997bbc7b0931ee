/* Reads the two kinds of jump that prove a name. `code` starts at `address` in a file made for
 * `machine`. Both return 0 for any other code. */
#ifndef SPROF_RESOLVE_ARCH_H
#define SPROF_RESOLVE_ARCH_H

#include "support/cursor.h"

extern const size_t sprof_arch_max_stub_size;

/* The GOT slot that a PLT entry jumps through. */
uint64_t sprof_arch_stub_slot(unsigned machine, struct sprof_cursor code, uint64_t address);

/* Where a function goes that is nothing but a jump. */
uint64_t sprof_arch_jump_target(unsigned machine, struct sprof_cursor code, uint64_t address);

#endif
