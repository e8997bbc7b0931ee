/* Works out which code a report can ask about. */
#ifndef SPROF_PACK_REACH_H
#define SPROF_PACK_REACH_H

#include "analysis/links.h"
#include "sprof/resolver.h"

/* A whole function, or one byte outside the functions that were hit. */
struct sprof_extent {
    uint64_t offset;
    uint64_t size;
    uint32_t module;
    uint32_t is_function;
};

/* Adds to the set `extents` the functions that hold a location or that a history ran through, and
 * the targets of their branches. False when memory runs out. */
bool sprof_find_reach(const struct sprof_catalog *catalog, const struct sprof_resolver *resolver,
                      const struct sprof_links *links, struct sprof_map *extents);

#endif
