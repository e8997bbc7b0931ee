/* Watches code that ran before any listing named it, to learn whether it is replaced meanwhile. */
#ifndef SPROF_JIT_UNLISTED_H
#define SPROF_JIT_UNLISTED_H

#include "jit/origin.h"
#include "sprof/catalog.h"
#include "support/map.h"

/* A zeroed one is empty. Clear it when the catalog is reset. */
struct sprof_unlisted {
    struct sprof_map blocks;
    size_t read_count; /* the blocks after these are new */
};

/* These two are false when memory runs out. */
bool sprof_unlisted_add(struct sprof_unlisted *unlisted, uint32_t module, uint64_t addr);

/* Reads the new blocks, or all of them, and attaches the fingerprints of code not seen before. */
bool sprof_unlisted_read(struct sprof_unlisted *unlisted, int32_t pid,
                         struct sprof_jit_origin *origin, bool all, struct sprof_catalog *catalog);

bool sprof_unlisted_was_replaced(const struct sprof_unlisted *unlisted, uint64_t addr);
void sprof_unlisted_clear(struct sprof_unlisted *unlisted);

#endif
