/* Turns a sample's registers, stack copy and frame-pointer chain into its user-mode frames. */
#ifndef SPROF_UNWIND_UNWIND_H
#define SPROF_UNWIND_UNWIND_H

#include "decode/record.h"
#include "process/process.h"

struct sprof_frames {
    struct sprof_user_frame *items; /* leaf first */
    uint32_t limit;                 /* set by the caller: the most frames that it wants */
    uint32_t count;
    enum sprof_stack_end end; /* SPROF_STACK_LIMITED when the limit stopped it */
    /* Where a return address lay beyond the copy, if all up to there is provably one stack; or 0.
     */
    uint64_t missed_slot;
};

/* False when the limit has cost the outermost frame. */
bool sprof_frames_insert(struct sprof_frames *frames, uint32_t index,
                         struct sprof_user_frame frame);

struct sprof_unwinder;

/* The sample_regs_user that unwinding needs on this architecture. */
uint64_t sprof_unwind_register_mask(void);

/* NULL when memory runs out. */
struct sprof_unwinder *sprof_unwinder_new(void);
void sprof_unwinder_free(struct sprof_unwinder *unwinder);

/* As sprof_warm, for its cache of rules. */
void sprof_unwinder_warm(const struct sprof_unwinder *unwinder);

/* Unwinds one sample that has user registers, of this architecture. Reads only the sample and the
 * process's images. The user part of the sample's callchain, if any, carries on where the copy or
 * the CFI ends. A stack that stops early is no error: `frames->end` says why. */
void sprof_unwind(struct sprof_unwinder *unwinder, const struct sprof_process *process,
                  const struct sprof_raw_sample *sample, struct sprof_frames *frames);

/* Gives a sample the few registers that /proc shows of a sleeping thread. It points to `values`.
 * `first_argument` is NULL outside a system call. */
void sprof_unwind_give_call_registers(struct sprof_raw_sample *sample, uint64_t values[3],
                                      uint64_t sp, uint64_t pc, const uint64_t *first_argument);

/* The address just past the stack copy of a sample of this architecture. */
uint64_t sprof_unwind_copy_end(const struct sprof_raw_sample *sample);

/* Judges a stack that came as a ready-made chain: true when its outermost frame is provably the
 * start of a process or thread. */
bool sprof_unwind_is_root(struct sprof_unwinder *unwinder, const struct sprof_process *process,
                          struct sprof_user_frame outermost);

#endif
