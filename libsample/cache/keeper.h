/* Sees to it that the files which samples hit can be named later, whatever becomes of them: it
 * hashes those without a build id, and copies them into the cache. A thread of low priority does
 * the work, and shares no lock with the caller. */
#ifndef SPROF_CACHE_KEEPER_H
#define SPROF_CACHE_KEEPER_H

#include "process/images.h"
#include "sprof/run.h"

struct sprof_keeper;

/* With `no_cache` it only hashes. What goes wrong is noted in `run`. NULL when memory runs out. */
struct sprof_keeper *sprof_keeper_new(bool no_cache, struct sprof_run *run);

/* Finishes the work first. `keeper` may be NULL. */
void sprof_keeper_free(struct sprof_keeper *keeper);

/* The rest are false when memory runs out. */

/* For an image's first sample, which is in the process `pid`. */
bool sprof_keeper_add(struct sprof_keeper *keeper, struct sprof_image *image, int32_t pid);

/* Attaches to the catalog the hashes that are ready. Never waits. */
bool sprof_keeper_harvest(struct sprof_keeper *keeper, struct sprof_catalog *catalog);

/* Waits for all the work so far, and lends a hand. A harvest comes next. */
void sprof_keeper_wait(struct sprof_keeper *keeper);

#endif
