/* A catalog for what leaves the machine: no kernel address in it is the real one. */
#ifndef SPROF_LOAD_REBASED_H
#define SPROF_LOAD_REBASED_H

#include "sprof/catalog.h"

/* A copy in which every entry has the same id, attachments aside. NULL when memory runs out. */
struct sprof_catalog *sprof_rebased_catalog(const struct sprof_catalog *recorded, bool with_stacks);

#endif
