/* The memory access that each of a profile's samples is charged to. */
#ifndef SPROF_FIELD_CAUSES_H
#define SPROF_FIELD_CAUSES_H

#include "code/code.h"
#include "field/field.h"

struct sprof_cause {
    struct sprof_field field;
    uint32_t module;
    uint64_t offset; /* of the instruction */
};

struct sprof_causes {
    struct sprof_code code;
    struct sprof_fields fields;
    SPROF_VEC(struct sprof_cause) of_cells; /* one for each of the profile's */
    bool is_estimate;                       /* some event's samples land after their cause */
};

/* False when memory runs out. The caller clears them whatever the result. */
bool sprof_find_causes(struct sprof_causes *causes, struct sprof_profile *profile);
void sprof_causes_clear(struct sprof_causes *causes);

/* How many bytes of memory the instruction touches. 0 when that is unknown. */
uint64_t sprof_access_size(struct sprof_code *code, uint32_t module, uint64_t offset);

struct sprof_fields sprof_fields_of(const struct sprof_profile *profile);

#endif
