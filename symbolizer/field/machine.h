/* Carries what is known of the registers and the stack through one instruction. */
#ifndef SPROF_FIELD_MACHINE_H
#define SPROF_FIELD_MACHINE_H

#include "field/body.h"

enum {
    SPROF_MAX_SPILLS = 24
};

/* A word on the stack that something is known of. */
struct sprof_spill {
    uint64_t offset;
    uint32_t origin;
    struct sprof_content content;
};

struct sprof_knowledge {
    struct sprof_content registers[SPROF_GENERAL_REGISTERS];
    size_t spill_count;
    struct sprof_spill spills[SPROF_MAX_SPILLS];
};

struct sprof_type_machine {
    struct sprof_module_data *data;
    const struct sprof_body *body;
    uint32_t at;
    struct sprof_knowledge known;
    /* Each register's last refinement, which most steps only repeat. */
    struct sprof_refinement {
        uint32_t declared;
        struct sprof_content result;
    } refined[SPROF_GENERAL_REGISTERS];
};

/* What an instruction touches, before it has a name. */
struct sprof_touch {
    enum sprof_field_status status;
    bool is_on_stack;
    uint32_t size;
    struct sprof_spot spot;
    const char *variable; /* a global's name, or NULL */
};

/* Nothing, but that the stack pointer is on the stack: at the entry, exactly where. */
void sprof_know_nothing(struct sprof_knowledge *known, bool is_entry);

/* Keeps what is also true of `other`. Returns whether that is less. */
bool sprof_meet_knowledge(struct sprof_module_data *data, struct sprof_knowledge *known,
                          const struct sprof_knowledge *other);

/* For each step, in this order. The second may be left out. */
void sprof_heed_declarations(struct sprof_type_machine *machine);
struct sprof_touch sprof_find_touch(struct sprof_type_machine *machine);
void sprof_execute(struct sprof_type_machine *machine);

#endif
