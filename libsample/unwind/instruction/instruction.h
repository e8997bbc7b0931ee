/* What one machine instruction does to the flow of control and to the registers. */
#ifndef SPROF_UNWIND_INSTRUCTION_H
#define SPROF_UNWIND_INSTRUCTION_H

#include "unwind/rule.h"

enum {
    SPROF_LONGEST_INSTRUCTION = 15,
    SPROF_NO_REGISTER = UINT8_MAX
};

enum sprof_transfer {
    SPROF_TRANSFER_NEXT,
    SPROF_TRANSFER_PADDING, /* a no-op */
    SPROF_TRANSFER_CALL,
    SPROF_TRANSFER_BRANCH,
    SPROF_TRANSFER_JUMP,
    SPROF_TRANSFER_RETURN,
    SPROF_TRANSFER_TRAP
};

enum sprof_operation {
    SPROF_OP_OTHER,
    SPROF_OP_PUSH,  /* from */
    SPROF_OP_POP,   /* to */
    SPROF_OP_LEAVE, /* the stack pointer takes the frame pointer, which is popped */
    SPROF_OP_ADD,   /* to = from + number */
    SPROF_OP_MASK,  /* to &= number */
    SPROF_OP_LOAD,  /* to = [from + number] */
    SPROF_OP_STORE  /* [to + number] = from */
};

struct sprof_effect {
    uint64_t target;  /* of a direct call or jump; otherwise 0 */
    uint32_t written; /* a bit for each register that changes */
    int32_t number;
    uint8_t length;
    uint8_t flow;
    uint8_t operation;
    uint8_t to; /* either may be SPROF_NO_REGISTER */
    uint8_t from;
};

/* False for bytes that are no instruction, and always on arm64. */
bool sprof_decode_instruction(const uint8_t *bytes, size_t size, uint64_t addr,
                              struct sprof_effect *instruction);

#endif
