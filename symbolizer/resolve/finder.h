/* What the searches for all modules' files share. Any number of threads may use one finder. */
#ifndef SPROF_RESOLVE_FINDER_H
#define SPROF_RESOLVE_FINDER_H

#include <pthread.h>

#include "resolve/findings.h"
#include "sprof/resolver.h"
#include "support/arena.h"
#include "support/vec.h"

struct sprof_finder {
    struct sprof_resolver_options options;
    pthread_mutex_t lock;
    bool is_indexed;
    SPROF_VEC(struct sprof_indexed_file) index;
    struct sprof_arena paths;
};

/* The search for one module's files. */
struct sprof_search {
    struct sprof_finder *finder;
    const struct sprof_module *module;
    struct sprof_findings *findings;
    bool may_download;
};

/* `options` may be NULL. */
void sprof_finder_init(struct sprof_finder *finder, const struct sprof_resolver_options *options);
void sprof_finder_clear(struct sprof_finder *finder);

/* The next file with a build id, of any name, under the debug folders; or NULL. `*position` starts
 * at 0. The folders are read once, on first need. */
const char *sprof_finder_next(const struct sprof_search *search,
                              const struct sprof_build_id *build_id, size_t *position);

#endif
