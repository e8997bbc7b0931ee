#include "step/arch.h"

/* A step between a load-exclusive and its store makes the store fail, so each such loop would need
 * emulating. */
const char *const sprof_step_unsupported_arch = "arm64";

struct sprof_step_instruction sprof_step_decode(const uint8_t *code, size_t size)
{
    (void)code;
    (void)size;
    return (struct sprof_step_instruction){.flow = SPROF_STEP_UNSAFE};
}

bool sprof_step_read_registers(int32_t tid, struct sprof_step_registers *registers)
{
    (void)tid;
    (void)registers;
    return false;
}

bool sprof_step_can_start(int32_t tid)
{
    (void)tid;
    return false;
}

void sprof_step_undo_interruption(int32_t tid)
{
    (void)tid;
}
