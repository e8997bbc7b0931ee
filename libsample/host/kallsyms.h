/* The running kernel's code symbols. */
#ifndef SPROF_HOST_KALLSYMS_H
#define SPROF_HOST_KALLSYMS_H

#include <stdint.h>

#include "support/vec.h"

/* The name offset of a symbol that only marks the end of the code before it. */
#define SPROF_NO_KERNEL_NAME UINT64_MAX

struct sprof_kernel_symbol {
    uint64_t start;
    uint64_t name_offset; /* in the table's text */
};

/* A zeroed table is empty. */
struct sprof_kallsyms {
    char *text;
    size_t text_size; /* its last NUL included */
    SPROF_VEC(struct sprof_kernel_symbol) symbols;
    /* The code of the kernel proper, which never changes within a boot. */
    uint64_t core_start;
    uint64_t core_end;
    void *mapping; /* holds the text and symbols of a table from the cache */
    size_t mapping_size;
};

/* Takes over `text`, in the form of /proc/kallsyms. Hidden addresses leave the table without
 * symbols. False when memory runs out. */
bool sprof_kallsyms_parse(struct sprof_kallsyms *table, char *text);

/* The name of the symbol that holds the address, and its bounds; NULL when there is none. */
const char *sprof_kallsyms_find(const struct sprof_kallsyms *table, uint64_t runtime_addr,
                                uint64_t *start, uint64_t *length);

void sprof_kallsyms_clear(struct sprof_kallsyms *table);

#endif
