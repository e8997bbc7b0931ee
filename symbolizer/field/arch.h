/* What an instruction does to memory and to the general registers, which have DWARF's numbers. */
#ifndef SPROF_FIELD_ARCH_H
#define SPROF_FIELD_ARCH_H

#include "code/instruction.h"
#include "support/cursor.h"

enum {
#ifdef __x86_64__
    SPROF_GENERAL_REGISTERS = 16,
#else
    SPROF_GENERAL_REGISTERS = 32,
#endif
    SPROF_NO_OPERAND = 64,
    SPROF_OTHER_OPERAND, /* a number that is not followed, such as a lane of a vector */
    SPROF_IMAGE_OPERAND, /* where the module was loaded */
    SPROF_THREAD_OPERAND,
};

/* base + index * scale + displacement, which wraps. */
struct sprof_sum {
    uint64_t displacement;
    int64_t scale;
    uint8_t base;
    uint8_t index;
};

enum sprof_data_operation {
    SPROF_OPERATION_NONE,
    SPROF_OPERATION_SUM,
    SPROF_OPERATION_PRODUCT, /* a sum whose index is also multiplied by `factor` */
    SPROF_OPERATION_SELECT,  /* the sum's base or its index */
    SPROF_OPERATION_ALIGN,   /* the base, masked so that it is a multiple of the scale */
    SPROF_OPERATION_LOAD,    /* whole registers */
    SPROF_OPERATION_ADD_LOADED,
    SPROF_OPERATION_STORE, /* likewise */
};

/* In order: the memory is touched, the operation is done, `stepped` moves, and the rest of
 * `written` is lost. */
struct sprof_data_effect {
    enum sprof_data_operation operation;
    struct sprof_sum sum; /* the address, for an instruction that touches memory */
    uint32_t written;     /* a bit for each register */
    int32_t step;
    uint16_t size;        /* of the memory; 0 for none */
    uint8_t plain_length; /* of an instruction that surely does its work and goes on; else 0 */
    uint8_t data[2];
    uint8_t factor;
    uint8_t stepped;
    bool is_narrow;          /* the result is less than a whole register */
    bool is_thread_relative; /* the thread pointer is added to the address */
    bool is_unbounded;       /* `size` does not say how far it reaches, as in a string copy */
};

struct sprof_abi {
    uint8_t stack_pointer;
    uint8_t frame_pointer;
    uint8_t first_argument;
    uint8_t result;
    uint8_t result_address; /* at the entry of a function that returns a large struct */
    uint32_t lost_in_calls;
    uint64_t entry_depth; /* of the stack pointer below the CFA */
    bool has_tls_below;   /* of the thread pointer, which also points to itself */
    struct {
        uint32_t relative, address, thread_offset, tls_module, tls_descriptor;
    } relocations;
};

extern const struct sprof_abi sprof_host_abi;

static inline struct sprof_sum sprof_sum_of(unsigned base, uint64_t displacement)
{
    return (struct sprof_sum){displacement, 0, (uint8_t)base, SPROF_NO_OPERAND};
}

static inline struct sprof_data_effect sprof_no_effect(void)
{
    return (struct sprof_data_effect){.sum = sprof_sum_of(SPROF_NO_OPERAND, 0),
                                      .data = {SPROF_NO_OPERAND, SPROF_NO_OPERAND},
                                      .stepped = SPROF_NO_OPERAND};
}

static inline uint32_t sprof_register_bit(unsigned operand)
{
    return operand < SPROF_GENERAL_REGISTERS ? UINT32_C(1) << operand : 0;
}

/* `code` starts at the ELF address `address`. A call's own use of the stack is left out. */
struct sprof_data_effect sprof_effect_of(struct sprof_cursor code, uint64_t address);

#endif
