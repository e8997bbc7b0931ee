/* A copy of a growing catalog, for a thread that may not read the original. It has no edges. */
#ifndef SPROF_LIVE_MIRROR_H
#define SPROF_LIVE_MIRROR_H

#include "sprof/catalog.h"
#include "support/vec.h"

/* Several may copy into one catalog. */
struct sprof_mirror {
    struct sprof_catalog *catalog;
    SPROF_VEC(uint32_t) ids[SPROF_ENTRY_KIND_COUNT]; /* the copy's, by the original's */
};

/* Copies what is new, into a catalog that is set. False when memory runs out. */
bool sprof_mirror_update(struct sprof_mirror *mirror, const struct sprof_catalog *original);

/* Leaves the catalog itself to its owner. */
void sprof_mirror_clear(struct sprof_mirror *mirror);

#endif
