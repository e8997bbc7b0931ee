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

/* Nothing, but that the stack pointer is on the stack: at the entry, exactly where. */
void sprof_know_nothing(struct sprof_knowledge *known, bool is_entry);

/* Keeps what is also true of `other`. Returns whether that is less. */
bool sprof_meet_knowledge(struct sprof_module_data *data, struct sprof_knowledge *known,
                          const struct sprof_knowledge *other);

/* For each step, in this order. The second may be left out. */
void sprof_heed_declarations(struct sprof_type_machine *machine);
struct sprof_field sprof_name_access(struct sprof_type_machine *machine,
                                     struct sprof_field_names *names);
void sprof_execute(struct sprof_type_machine *machine);

#endif
