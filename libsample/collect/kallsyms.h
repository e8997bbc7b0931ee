/* The running kernel's code symbols. */
#ifndef SPROF_COLLECT_KALLSYMS_H
#define SPROF_COLLECT_KALLSYMS_H

#include <stdint.h>

#include "support/vec.h"

struct sprof_kernel_symbol {
    uint64_t start;
    const char *name; /* NULL for one that only marks the end of the code before it */
};

/* A zeroed table is empty. */
struct sprof_kallsyms {
    char *text;
    SPROF_VEC(struct sprof_kernel_symbol) symbols;
    /* The code of the kernel proper, which never changes within a boot. */
    uint64_t core_start;
    uint64_t core_end;
};

/* Takes over `text`, in the form of /proc/kallsyms. Hidden addresses leave the table without
 * symbols. False when memory runs out. */
bool sprof_kallsyms_parse(struct sprof_kallsyms *table, char *text);

/* The symbol that holds the address, and its length; NULL when there is none. */
const struct sprof_kernel_symbol *sprof_kallsyms_find(const struct sprof_kallsyms *table,
                                                      uint64_t runtime_addr, uint64_t *length);

void sprof_kallsyms_clear(struct sprof_kallsyms *table);

#endif
