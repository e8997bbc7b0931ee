/* The types of one module, without typedefs and qualifiers. Each is read on first need. */
#ifndef SPROF_FIELD_TYPES_H
#define SPROF_FIELD_TYPES_H

#include "field/survey.h"

enum sprof_type_kind {
    SPROF_TYPE_OPAQUE, /* void, a function, or what has no definition or no fixed layout */
    SPROF_TYPE_SCALAR,
    SPROF_TYPE_POINTER,
    SPROF_TYPE_ARRAY, /* of all its dimensions */
    SPROF_TYPE_RECORD,
};

/* The members of base classes, of anonymous structs and unions, and of Rust's variants are the
 * record's own. Those of a union overlap. */
struct sprof_type_member {
    const char *name; /* NULL for such a part itself */
    struct sprof_type *type;
    uint64_t offset;
    uint64_t size; /* of a bit-field, the bytes that have some of it */
    uint32_t bits; /* 0 unless it is one */
};

struct sprof_type {
    enum sprof_type_kind kind;
    uint64_t size;              /* 0 for an array without bounds */
    struct sprof_type *element; /* of an array */
    SPROF_VEC(struct sprof_type_member) members;
    bool is_union;
    bool is_open; /* it ends with a flexible array, or with the older one of one element */
    /* Equal for the copies of a type in several units or modules. */
    uint64_t fingerprint;
    /* What a Rust vector holds, since its pointer is declared as one to bytes. */
    Dwarf_Die erased;

    /* The rest is reached through the calls below. */
    Dwarf_Die die;
    Dwarf_Die alias; /* the typedef of a record without a name */
    const char *name;
    struct sprof_type *target;
};

/* Starts zeroed but for the survey's `units`. Running out of memory goes to their findings. */
struct sprof_types {
    struct sprof_survey survey;
    struct sprof_map by_die;
    struct sprof_type opaque;
    unsigned nesting;
};

void sprof_types_clear(struct sprof_types *types);

/* None of these returns NULL. The type of a variable, a member or a function's result. */
struct sprof_type *sprof_type_of(struct sprof_types *types, Dwarf_Die *owner);
struct sprof_type *sprof_type_target(struct sprof_types *types, struct sprof_type *pointer);
const char *sprof_type_name(struct sprof_types *types, struct sprof_type *type);

static inline bool sprof_is_same_type(const struct sprof_type *a, const struct sprof_type *b)
{
    return a->fingerprint == b->fingerprint;
}

static inline bool sprof_is_simple_type(const struct sprof_type *type)
{
    return type->kind == SPROF_TYPE_SCALAR || type->kind == SPROF_TYPE_POINTER;
}

#endif
