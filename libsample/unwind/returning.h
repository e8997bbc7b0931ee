/* Whether a function can return, where its instructions alone show that. */
#ifndef SPROF_UNWIND_RETURNING_H
#define SPROF_UNWIND_RETURNING_H

#include "unwind/text.h"

/* True when a short path leads from the entry to a return, calling only functions that have one. */
bool sprof_can_return(struct sprof_text *text, uint64_t entry);

#endif
