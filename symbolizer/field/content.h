/* What is known of the value in a register or a stack slot, and the arithmetic on it. */
#ifndef SPROF_FIELD_CONTENT_H
#define SPROF_FIELD_CONTENT_H

#include "field/members.h"
#include "field/statics.h"

/* One module's debug information and tables. */
struct sprof_module_data {
    struct sprof_types types;
    struct sprof_statics statics;
};

/* What the value is counted from. */
enum sprof_content_kind {
    SPROF_CONTENT_NUMBER,  /* from 0. With a stride of 1, it may be anything */
    SPROF_CONTENT_ADDRESS, /* from where the module was loaded */
    SPROF_CONTENT_FRAME,   /* from a place on the stack */
    SPROF_CONTENT_POINTER, /* from an object of `type` */
};

enum {
    SPROF_CFA_ORIGIN = 1
};

/* `offset`, plus `stride` times some integer. */
struct sprof_content {
    struct sprof_type *type;
    uint64_t offset;
    int32_t stride;
    /* Names that integer, or in a frame the place that it is counted from. 0: it has no name. */
    uint32_t origin;
    /* For a pointer that was cast from one to a part of its type, 1 + where that part is. A program
     * may cast before it checks, so the whole is proved only by an access outside the part. */
    uint32_t cast_from;
    uint8_t kind;
    uint8_t status; /* of an access through a number */
    bool walks;     /* of a number: it is made of small constants alone, so it is no address */
};

static inline struct sprof_content sprof_unknown_content(enum sprof_field_status status)
{
    return (struct sprof_content){.stride = 1, .status = (uint8_t)status};
}

static inline struct sprof_content sprof_exact_content(enum sprof_content_kind kind,
                                                       uint64_t offset)
{
    return (struct sprof_content){
        .kind = (uint8_t)kind, .offset = offset, .status = SPROF_FIELD_NO_VARIABLE};
}

/* Unknown for NULL, and for a type that is opaque. */
struct sprof_content sprof_pointer_content(struct sprof_type *type, uint64_t offset);

struct sprof_spot sprof_spot_of(struct sprof_content pointer);

static inline bool sprof_is_same_content(const struct sprof_content *a,
                                         const struct sprof_content *b)
{
    return a->kind == b->kind && a->type == b->type && a->offset == b->offset &&
           a->stride == b->stride && a->origin == b->origin && a->status == b->status &&
           a->walks == b->walks && a->cast_from == b->cast_from;
}

/* base + index * scale. */
struct sprof_content sprof_add_contents(struct sprof_content base, struct sprof_content index,
                                        int64_t scale);

/* Whether `sum` is an indexed address that constants have moved from the global at `start` into
 * what lies before it, as in `counts[letter - 'a']`. */
bool sprof_is_before_its_global(const struct sprof_module_data *data, struct sprof_content sum,
                                struct sprof_content start);

/* Turns the address of a global into a pointer to its type, and leaves anything else as it is.
 * Sets `variable` to the global's name, or NULL. */
struct sprof_content sprof_typed_content(struct sprof_module_data *data,
                                         struct sprof_content content, const char **variable);

/* What holds whichever of the two it is. It stays `known` where that is true of both. */
struct sprof_content sprof_meet_contents(struct sprof_module_data *data, struct sprof_content known,
                                         struct sprof_content other);

/* What holds when a variable's declaration is added to what was followed. */
struct sprof_content sprof_refine_content(struct sprof_module_data *data,
                                          struct sprof_content followed,
                                          struct sprof_content declared);

/* What holds when two variables are declared to be in one register. `a` is of the outer scope,
 * or came first. */
struct sprof_content sprof_join_declarations(struct sprof_content a, struct sprof_content b);

#endif
