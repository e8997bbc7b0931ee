#include "unwind/instruction/instruction.h"

/* Code without CFI is left to its frame records, which the ABI asks for. */
bool sprof_decode_instruction(const uint8_t *bytes, size_t size, uint64_t addr,
                              struct sprof_effect *instruction)
{
    (void)bytes, (void)size, (void)addr, (void)instruction;
    return false;
}
