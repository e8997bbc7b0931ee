/* The resolver names a catalog's locations: function, inlined functions, file and line.
 * What it cannot prove stays unknown. All that it returns lasts as long as it does. */
#ifndef SPROF_RESOLVER_H
#define SPROF_RESOLVER_H

#include "sprof/catalog.h"
#include "sprof/error.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Interned: two frames are of one function exactly when they point to the same one of these.
 * A function's inlined copies, cold parts and clones within a module are all that function. */
struct sprof_function {
    uint32_t id;     /* dense, from 0 */
    uint32_t module; /* a catalog id */
    /* Never NULL. Code with no name is "MODULE+0xADDRESS" of its function's start where CFI gives
     * one, and of the address itself otherwise. */
    const char *name;
    const char *short_name; /* `name` with template arguments and parameters shortened */
    bool is_named;
    const char *file; /* where it is declared; NULL when unknown */
    uint32_t line;    /* 0 when unknown */
};

struct sprof_frame {
    const struct sprof_function *function;
    const char *file; /* interned, so comparable by address; NULL when unknown */
    uint32_t line;    /* 0 when unknown */
};

struct sprof_place {
    uint64_t address; /* the ELF address; the location's offset when the binary is missing */
    /* At least one, innermost first: all but the last were inlined into the next. */
    const struct sprof_frame *frames;
    uint32_t frame_count;
};

struct sprof_resolver_options {
    size_t size;       /* ignored */
    const char *symfs; /* the folder that stands for the recorded machine's root; or NULL */
    const char *const *debug_dirs;
    size_t debug_dir_count;
};

struct sprof_resolver;

/* `catalog` and the options' strings must outlive it. `options` may be NULL. NULL when memory runs
 * out. */
struct sprof_resolver *sprof_resolver_new(const struct sprof_catalog *catalog,
                                          const struct sprof_resolver_options *options);
void sprof_resolver_free(struct sprof_resolver *resolver);

/* Resolves, in one sorted pass for each module, the locations added since the last call.
 * A missing or corrupt binary is no error. A place is final, so add a module's attachments first.
 * It may use several threads; ids do not depend on their timing. After a failure, only free it. */
bool sprof_resolver_update(struct sprof_resolver *resolver, struct sprof_error *error);

/* For a location that an update has seen. For a return address, the frames are those of its call,
 * and the address is still that of the return. */
const struct sprof_place *sprof_resolver_place(const struct sprof_resolver *resolver,
                                               uint32_t location);

uint32_t sprof_resolver_function_count(const struct sprof_resolver *resolver);
const struct sprof_function *sprof_resolver_function(const struct sprof_resolver *resolver,
                                                     uint32_t id);

/* One line that names the module, says why it lacks names or lines and gives the remedy.
 * NULL when nothing is amiss. */
const char *sprof_resolver_module_note(const struct sprof_resolver *resolver, uint32_t module);

#ifdef __cplusplus
}
#endif

#endif
