/* Steps a held thread and notes the branches that it takes. */
#ifndef SPROF_STEP_BURST_H
#define SPROF_STEP_BURST_H

#include "step/message.h"
#include "step/tracee.h"

/* Fills in the branches, registers and stack. Stops when the history is full, before an instruction
 * that must not be stepped, and at any signal. No branches means no sample. */
void sprof_burst_run(struct sprof_tracee *tracee, uint32_t stack_copy_size,
                     struct sprof_burst *burst);

#endif
