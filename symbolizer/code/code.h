/* The machine code of a profile's modules, disassembled on demand. Positions are the offsets of the
 * catalog's locations. There is code only where the binary is at hand and is for this machine. */
#ifndef SPROF_CODE_CODE_H
#define SPROF_CODE_CODE_H

#include "analysis/profile.h"
#include "code/instruction.h"

/* One unbroken stretch of a function, bounded by its symbol or else by CFI. A cold part is a
 * routine of its own. */
struct sprof_routine {
    uint32_t module;
    uint64_t offset_to_address; /* added to an offset, gives the address that objdump shows */
    SPROF_VEC(struct sprof_instruction) instructions;
};

/* A block ends with a branch, call or return, or just before a branch target. */
struct sprof_block {
    const struct sprof_routine *routine;
    const struct sprof_instruction *first;
    const struct sprof_instruction *last;
};

/* Running out of memory sets `failed` for good. Routines last until it is cleared. */
struct sprof_code {
    struct sprof_profile *profile;
    struct sprof_disassembler *disassembler;
    struct sprof_map routines;
    bool is_foreign_profile;
    bool saw_foreign_code; /* something was asked of code for another architecture */
    bool failed;
};

struct sprof_code sprof_code_empty(struct sprof_profile *profile);
void sprof_code_clear(struct sprof_code *code);

struct sprof_machine_code;

/* From `offset` on. False where there is no code. */
bool sprof_code_bytes(struct sprof_code *code, uint32_t module, uint64_t offset,
                      struct sprof_machine_code *found);

/* These two trust `offset` to start an instruction. False, or "", where there is no code. */
bool sprof_code_decode(struct sprof_code *code, uint32_t module, uint64_t offset,
                       struct sprof_instruction *instruction);
struct sprof_instruction_text sprof_code_text(struct sprof_code *code, uint32_t module,
                                              uint64_t offset);

/* The routine that holds `offset`. NULL where there is no code, or nothing gives its bounds. */
const struct sprof_routine *sprof_code_routine(struct sprof_code *code, uint32_t module,
                                               uint64_t offset);

/* NULL unless an instruction of the routine starts at `offset`. */
const struct sprof_instruction *sprof_routine_instruction(const struct sprof_routine *routine,
                                                          uint64_t offset);

/* The start of the call that returns to `offset`; where there is no code, the call's last byte. */
uint64_t sprof_code_call_before(struct sprof_code *code, uint32_t module, uint64_t offset);

/* The instruction that a location stands for, which for a return address is the call. NULL when no
 * routine has one there; else sets `routine`. */
const struct sprof_instruction *sprof_code_instruction_of(struct sprof_code *code,
                                                          const struct sprof_location *location,
                                                          const struct sprof_routine **routine);

/* Starts a block at a target that disassembly does not show, such as a case of a jump table. */
void sprof_code_split(struct sprof_code *code, uint32_t module, uint64_t offset);

/* The block with the instruction at `offset`. False when no routine has one there. */
bool sprof_code_block(struct sprof_code *code, uint32_t module, uint64_t offset,
                      struct sprof_block *block);

/* The offset just past its last instruction. */
static inline uint64_t sprof_block_end(const struct sprof_block *block)
{
    return block->last->offset + block->last->size;
}

#endif
