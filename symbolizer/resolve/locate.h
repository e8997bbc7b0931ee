/* Finds the binary of a module, and accepts only one that is provably its own. */
#ifndef SPROF_RESOLVE_LOCATE_H
#define SPROF_RESOLVE_LOCATE_H

#include "resolve/finder.h"
#include "resolve/object.h"
#include "support/cache.h"

enum sprof_identity_match {
    SPROF_MATCH_VERIFIED,
    SPROF_MATCH_UNVERIFIED,   /* the module has no identity to check */
    SPROF_MATCH_HEADERS_ONLY, /* the recording's copy of them stands in for the file */
    SPROF_MATCH_DIFFERENT,    /* this and the next leave the object closed */
    SPROF_MATCH_UNREADABLE    /* errno says why */
};

bool sprof_module_has_identity(const struct sprof_module *module);

enum sprof_identity_match sprof_locate_binary(const struct sprof_search *search,
                                              struct sprof_object *binary);

/* What the cache files a module under. Of size 0 when there is nothing to go by. */
struct sprof_build_id sprof_cache_key_of(const struct sprof_module *module);

/* Opens the cache's copy, for the caller to check. */
bool sprof_open_cached(struct sprof_object *object, enum sprof_cached_kind kind,
                       const struct sprof_build_id *key);

#endif
