/* Puts copies of ELF files into the cache, and keeps it within its size. Any number of threads and
 * processes may do so at once. */
#ifndef SPROF_CACHE_SHELF_H
#define SPROF_CACHE_SHELF_H

#include "sprof/catalog.h"
#include "support/cache.h"

#define SPROF_CACHE_SIZE_VARIABLE "SPROF_CACHE_SIZE"
#define SPROF_DEFAULT_CACHE_SIZE (UINT64_C(2) << 30)

/* An open file, as it was when it was known to be the right one. */
struct sprof_original {
    int fd;
    uint64_t size;
    uint64_t modified_ns;
};

/* These two return 0 or an errno: ESTALE when the file has been written to since. */

int sprof_hash_original(const struct sprof_original *original,
                        uint8_t hash[SPROF_CONTENT_HASH_SIZE]);

/* EFBIG for a file above `capacity`. Where there is no private cache it does nothing. Under sudo,
 * a file that the user may read goes to their cache, and any other to root's. */
int sprof_shelve(const struct sprof_original *original, enum sprof_cached_kind kind,
                 const struct sprof_build_id *key, uint64_t capacity);

#endif
