/* Attaches a stretch of code with the place of each of its bytes. resolve/packed.c reads it. */
#ifndef SPROF_PACK_STRETCH_H
#define SPROF_PACK_STRETCH_H

#include "pack/reach.h"
#include "pack/source_lines.h"
#include "resolve/binary.h"

/* Adds the lines that it came from to `lines`. False when memory runs out. */
bool sprof_attach_stretch(struct sprof_catalog *catalog, struct sprof_binary *binary,
                          const struct sprof_extent *extent, struct sprof_source_lines *lines);

#endif
