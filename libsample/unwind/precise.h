/* A precise sample names an instruction that has finished. Its registers are from after that
 * instruction, and its frame-pointer chain from the interrupt, which came later still. */
#ifndef SPROF_UNWIND_PRECISE_H
#define SPROF_UNWIND_PRECISE_H

#include "unwind/unwind.h"

/* As sprof_unwind, for a sample in user mode with an exact address. */
void sprof_unwind_precise(struct sprof_unwinder *unwinder, const struct sprof_process *process,
                          const struct sprof_raw_sample *sample, struct sprof_frames *frames);

/* Makes the callers in a chain, whose leaf is not `ip`, those of `ip`. The leaf is left for the
 * caller to replace. False when the code shows that they may be another function's. */
bool sprof_rewind_chain(struct sprof_unwinder *unwinder, const struct sprof_process *process,
                        uint64_t ip, struct sprof_frames *frames);

#endif
