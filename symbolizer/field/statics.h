/* What a module's ELF tables say of its data: where each object starts, what the loader will write
 * in the GOT, and where the thread pointer stands. Thread-local data is at SPROF_TLS_START. */
#ifndef SPROF_FIELD_STATICS_H
#define SPROF_FIELD_STATICS_H

#include "resolve/object.h"
#include "resolve/ranges.h"

/* The data of other modules has addresses of its own too, from here up to SPROF_TLS_START. */
#define SPROF_IMPORT_START (UINT64_C(1) << 61)

enum sprof_got_kind {
    SPROF_GOT_ADDRESS,
    SPROF_GOT_THREAD_OFFSET,
    SPROF_GOT_TLS_INDEX,     /* the argument of __tls_get_addr */
    SPROF_GOT_TLS_DESCRIPTOR /* that of a call that gives a thread offset */
};

struct sprof_got_entry {
    uint64_t address;
    uint64_t target; /* the address of the data, whatever the kind */
    enum sprof_got_kind kind;
};

struct sprof_statics {
    struct sprof_ranges objects; /* `value` is an index in `symbols` */
    SPROF_VEC(const char *) symbols;
    SPROF_VEC(struct sprof_got_entry) got; /* by address */
    uint64_t thread_pointer;
    struct sprof_range fixed; /* the image, if it cannot move: a number in it may be an address */
};

/* Fills zeroed statics. False when memory runs out. */
bool sprof_statics_read(struct sprof_statics *statics, const struct sprof_object *file,
                        const struct sprof_object *debug);
void sprof_statics_clear(struct sprof_statics *statics);

/* NULL when there is none, or it leads to the thread-local data of another module. */
const struct sprof_got_entry *sprof_got_entry_at(const struct sprof_statics *statics,
                                                 uint64_t address);

#endif
