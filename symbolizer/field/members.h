/* What lies at an offset in a type. */
#ifndef SPROF_FIELD_MEMBERS_H
#define SPROF_FIELD_MEMBERS_H

#include "field/answer.h"
#include "field/types.h"

/* `offset` bytes, and any multiple of `stride` more, from the start of an object. */
struct sprof_spot {
    struct sprof_type *type;
    int64_t offset;
    uint32_t stride;
    bool walks; /* it has been seen to step from one element of an array to another */
};

/* Finds the first spot that is like it, which is within the type and has no stride. Arrays of the
 * whole object are left behind. `size` is that of an access, or 0. */
enum sprof_field_status sprof_settle(struct sprof_spot *spot, uint64_t size);

/* Whether an array within the one object accounts for the stride. */
bool sprof_is_indexable(struct sprof_spot spot);

/* Whether an `inner` starts at the spot. */
bool sprof_spot_holds(struct sprof_spot spot, const struct sprof_type *inner);

/* Whether two offsets are at the same place in two elements of one array. */
bool sprof_is_step(struct sprof_type *type, int64_t from, int64_t to);

/* What the word at a settled spot points to. NULL when it is not a pointer. */
struct sprof_type *sprof_pointee_at(struct sprof_types *types, struct sprof_spot spot);

/* Moves a settled spot into the struct that starts at `start`, and on into its first members, as
 * long as they hold the whole access. */
void sprof_enter_part(struct sprof_spot *spot, uint64_t start, uint64_t size);

/* Names an access at a settled spot. */
struct sprof_field sprof_name_spot(struct sprof_types *types, struct sprof_field_names *names,
                                   struct sprof_spot spot, uint64_t size);

/* Fills in a layout's members, unless it has them. */
void sprof_list_members(struct sprof_field_names *names, struct sprof_type_layout *layout);

#endif
