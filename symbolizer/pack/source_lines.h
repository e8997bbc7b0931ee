/* Gathers the source lines that packed code came from, and attaches their text. */
#ifndef SPROF_PACK_SOURCE_LINES_H
#define SPROF_PACK_SOURCE_LINES_H

#include "source/sources.h"
#include "sprof/catalog.h"

/* A zeroed one is empty. */
struct sprof_source_lines {
    struct sprof_map files;
};

/* `path` may be NULL. These two are false when memory runs out. */
bool sprof_source_lines_want(struct sprof_source_lines *lines, uint32_t module, const char *path,
                             uint32_t line);

/* Leaves out the lines that cannot be read, and those that the catalog has. */
bool sprof_source_lines_attach(struct sprof_source_lines *lines, struct sprof_sources *sources,
                               struct sprof_catalog *catalog);
void sprof_source_lines_clear(struct sprof_source_lines *lines);

#endif
