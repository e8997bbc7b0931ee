/* The part of stepping that knows the processor. The calls take a thread in a ptrace stop. */
#ifndef SPROF_STEP_ARCH_H
#define SPROF_STEP_ARCH_H

#include "step/message.h"

/* NULL where sprof can step; otherwise the architecture's name, and the calls below do nothing. */
extern const char *const sprof_step_unsupported_arch;

struct sprof_step_registers {
    uint64_t values[SPROF_REG_COUNT]; /* by DWARF number */
};

enum sprof_step_flow {
    SPROF_STEP_UNSAFE, /* must not be stepped */
    SPROF_STEP_ONWARD,
    SPROF_STEP_REPEATS, /* takes a step for each round */
    SPROF_STEP_CONDITIONAL,
    SPROF_STEP_TRANSFER,
};

struct sprof_step_instruction {
    enum sprof_step_flow flow;
    uint8_t length;
    uint8_t branch_type; /* PERF_BR_* */
};

#define SPROF_LONGEST_INSTRUCTION 15

struct sprof_step_instruction sprof_step_decode(const uint8_t *code, size_t size);

bool sprof_step_read_registers(int32_t tid, struct sprof_step_registers *registers);

/* False for a thread in a system call, in 32-bit code, or stepping itself. */
bool sprof_step_can_start(int32_t tid);

/* Signals that a thread ignores do wake it while it is traced. If a system call has just failed for
 * that reason, this makes it start again, unless a handler runs first. */
void sprof_step_undo_interruption(int32_t tid);

#endif
