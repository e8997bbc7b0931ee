/* One function's instructions, cold parts included, with what its DWARF says at each. */
#ifndef SPROF_FIELD_BODY_H
#define SPROF_FIELD_BODY_H

#include "code/arch.h"
#include "field/arch.h"
#include "field/content.h"
#include "resolve/binary.h"

struct sprof_body_step {
    uint64_t address;
    struct sprof_instruction instruction; /* its positions are addresses too */
    struct sprof_data_effect effect;
    Dwarf_Die callee;                           /* where a call site tells */
    uint32_t target;                            /* the step that it jumps to, or SPROF_NO_ID */
    uint32_t declared[SPROF_GENERAL_REGISTERS]; /* 1 + an index in `declarations`, or 0 */
    bool falls_through;
    bool is_target; /* of a direct jump */
    bool is_orphan; /* nothing that can be seen leads here, as with the cases of a jump table */
    bool is_asked;  /* its field is wanted */
    bool matters;   /* it may lead to a step that is asked about */
};

/* A variable, or a piece of one, on the stack. */
struct sprof_local {
    uint32_t first_step;
    uint32_t end_step;
    uint8_t base;     /* a register; SPROF_NO_OPERAND for the CFA */
    bool is_indirect; /* what lies there is its address */
    uint64_t displacement;
    uint64_t size;
    uint64_t piece_offset;
    struct sprof_type *type;
};

struct sprof_body {
    SPROF_VEC(struct sprof_body_step) steps; /* by address */
    uint32_t entry;
    SPROF_VEC(struct sprof_content) declarations;
    SPROF_VEC(struct sprof_local) locals;
    bool has_variables; /* with a place or without */
    bool has_indirect_locals;
};

/* Fills in the steps of a zeroed body, but for what is declared. `ranges` has the entry first.
 * It stays empty when the code cannot be read. False when memory runs out. */
bool sprof_body_decode(struct sprof_body *body, const struct sprof_binary *binary,
                       uint64_t offset_to_address, const struct sprof_ranges *ranges,
                       struct sprof_disassembler *disassembler);

/* Once `is_asked` is set, tells which steps matter. */
void sprof_body_find_what_matters(struct sprof_body *body);

/* Once callees are known, tells which steps nothing leads to. */
void sprof_body_find_orphans(struct sprof_body *body);
void sprof_body_clear(struct sprof_body *body);

/* The first step at or after an address; or the number of steps. */
uint32_t sprof_step_from(const struct sprof_body *body, uint64_t address);

#endif
