/* Finds source lines in a jitdump. Its tables stay in the file until a sample needs one. */
#ifndef SPROF_JIT_LINES_H
#define SPROF_JIT_LINES_H

#include "jit/listing.h"

struct sprof_dump_line {
    uint32_t line;
    char file[SPROF_MAX_JIT_NAME + 1];
};

/* False when the jitdump gives none for this address of the code. */
bool sprof_find_dump_line(const struct sprof_jit_listing *listing,
                          const struct sprof_jit_code *code, uint64_t addr,
                          struct sprof_dump_line *found);

#endif
