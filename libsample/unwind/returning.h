/* Where a short path from a function's entry can lead, as its instructions alone show. */
#ifndef SPROF_UNWIND_RETURNING_H
#define SPROF_UNWIND_RETURNING_H

#include "unwind/text.h"

/* True when a short path leads from the entry to a return, calling only functions that have one. */
bool sprof_can_return(struct sprof_text *text, uint64_t entry);

/* True when one leads to the address, in this function or one that it jumps to, with no call on the
 * way and no change to the stack or frame pointer. */
bool sprof_is_reached_without_frame(struct sprof_text *text, uint64_t entry, uint64_t elf_addr);

#endif
