/* Keeps one boot's kernel symbols in the user's cache. Listing them costs more CPU time than a
 * short recording does. The cache is only a short cut, so failures are not reported. */
#ifndef SPROF_HOST_KALLSYMS_CACHE_H
#define SPROF_HOST_KALLSYMS_CACHE_H

#include "host/kallsyms.h"

/* Fills the empty table, of which only the kernel proper is then up to date. */
void sprof_kallsyms_from_cache(struct sprof_kallsyms *table, uint64_t boot);
void sprof_kallsyms_to_cache(const struct sprof_kallsyms *table, uint64_t boot);

#endif
