/* One machine instruction, in terms that hold for every architecture. */
#ifndef SPROF_CODE_INSTRUCTION_H
#define SPROF_CODE_INSTRUCTION_H

#include <stdbool.h>
#include <stdint.h>

enum sprof_flow {
    SPROF_FLOW_NEXT,
    SPROF_FLOW_SYSCALL, /* comes back to the next instruction */
    SPROF_FLOW_CONDITIONAL,
    SPROF_FLOW_JUMP, /* this and all below never fall through */
    SPROF_FLOW_CALL,
    SPROF_FLOW_RETURN,
    SPROF_FLOW_TRAP, /* also bytes that are no instruction */
};

/* Offsets are those of the catalog's locations. */
struct sprof_instruction {
    uint64_t offset;
    uint64_t target; /* where `has_target` */
    enum sprof_flow flow;
    uint8_t size;
    bool has_target;   /* a jump or call without one is indirect */
    bool loads;        /* reads memory */
    bool is_padding;   /* does nothing */
    bool starts_block; /* set only in a routine */
};

struct sprof_instruction_text {
    char text[192];
};

static inline bool sprof_can_fall_through(const struct sprof_instruction *instruction)
{
    return instruction->flow < SPROF_FLOW_JUMP;
}

#endif
