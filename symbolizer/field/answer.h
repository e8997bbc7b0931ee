/* What is known of the data that one instruction touches. */
#ifndef SPROF_FIELD_ANSWER_H
#define SPROF_FIELD_ANSWER_H

#include "support/map.h"

/* Stored in packed recordings: add, never renumber. */
enum sprof_field_status {
    SPROF_FIELD_NO_ACCESS,
    SPROF_FIELD_NAMED,
    SPROF_FIELD_STACK, /* no variable: a saved register or a temporary */
    SPROF_FIELD_NO_DEBUG_INFO,
    SPROF_FIELD_NO_VARIABLE,
    SPROF_FIELD_UNTYPED,
    SPROF_FIELD_CAST,
    SPROF_FIELD_CONFLICT,
    SPROF_FIELD_INDEXED,
    SPROF_FIELD_UNDECLARED,
    SPROF_FIELD_UNBOUNDED,
    SPROF_FIELD_IN_KERNEL, /* these two are of samples, not of instructions */
    SPROF_FIELD_IN_CALL,
    SPROF_FIELD_STATUS_COUNT
};

/* A member that is not itself a struct. */
struct sprof_layout_member {
    const char *path;
    const char *type;
    uint64_t offset;
    uint64_t size; /* 0 for a flexible array */
    uint32_t bits;
};

/* A type as it is shown. Types of one name and shape have one layout, whatever their modules. */
struct sprof_type_layout {
    const char *name;
    uint64_t size;
    uint64_t fingerprint;
    bool is_record;
    SPROF_VEC(struct sprof_layout_member) members; /* by offset; see sprof_read_layout() */
    /* Where the members are still to be read from; or NULL. */
    struct sprof_types *types;
    struct sprof_type *type;
};

/* All but the status and `is_on_stack` is 0 unless it is named. Strings are interned. */
struct sprof_field {
    enum sprof_field_status status;
    bool is_on_stack;
    struct sprof_type_layout *layout; /* the outermost type that is proved, less any array of it */
    /* Such as "history.amount", without subscripts. "a+b" is both, and "a|b" one of a union's.
     * NULL for the whole type. */
    const char *path;
    const char *variable; /* where the type says little: a global that is no named struct */
    uint64_t offset;      /* in the type, as if every subscript were 0 */
    uint64_t size;
};

/* Starts zeroed. Running out of memory sets `failed` for good. */
struct sprof_field_names {
    struct sprof_map strings;
    struct sprof_map layouts;
    bool failed;
};

void sprof_field_names_clear(struct sprof_field_names *names);

/* NULL for NULL and "". */
const char *sprof_field_string(struct sprof_field_names *names, const char *text);

/* Finds the layout that equals `model`, or adds it. NULL when memory runs out. */
struct sprof_type_layout *sprof_field_layout(struct sprof_field_names *names,
                                             struct sprof_type_layout model);

/* Why a field is not named, in a few words. NULL when it is. */
const char *sprof_field_reason(enum sprof_field_status status);

#endif
