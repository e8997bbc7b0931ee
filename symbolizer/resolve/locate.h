/* Finds the files of a module, and accepts only those that are provably its own. */
#ifndef SPROF_RESOLVE_LOCATE_H
#define SPROF_RESOLVE_LOCATE_H

#include "resolve/object.h"
#include "sprof/resolver.h"

enum sprof_match {
    SPROF_MATCH_VERIFIED,
    SPROF_MATCH_UNVERIFIED, /* the module has no identity to check */
    SPROF_MATCH_DIFFERENT,  /* this and the next leave the object closed */
    SPROF_MATCH_UNREADABLE  /* errno says why */
};

bool sprof_module_has_identity(const struct sprof_module *module);

enum sprof_match sprof_locate_binary(const struct sprof_module *module,
                                     const struct sprof_resolver_options *options,
                                     struct sprof_object *binary);

/* By build id, then by debuglink. `path` is the binary's on the recorded machine. */
bool sprof_locate_debug_file(const struct sprof_object *binary, const char *path,
                             const struct sprof_resolver_options *options,
                             struct sprof_object *debug, struct sprof_findings *findings);

/* Loads and links the file into which dwz moved part of `debug`'s DWARF, if it did.
 * False when one is needed and cannot be had. */
bool sprof_locate_shared_debug_file(const struct sprof_object *debug,
                                    const struct sprof_resolver_options *options,
                                    struct sprof_object *shared, struct sprof_findings *findings);

#endif
