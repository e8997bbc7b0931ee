#include "sprof/resolver.h"

#include <libelf.h>
#include <stdatomic.h>
#include <string.h>

#include "resolve/finder.h"
#include "resolve/module.h"
#include "resolve/workers.h"

struct sprof_resolver {
    const struct sprof_catalog *catalog;
    struct sprof_finder finder;
    SPROF_VEC(struct sprof_module_resolver) modules;
    SPROF_VEC(const struct sprof_place *) places;
    SPROF_VEC(const struct sprof_function *) functions;
    uint32_t attachments_seen;
    struct sprof_arena place_memory;
    struct sprof_map files;
    bool has_failed;
};

struct shared_work {
    struct sprof_resolver *resolver;
    atomic_size_t next_module;
    atomic_bool has_failed;
};

struct sprof_resolver *sprof_resolver_new(const struct sprof_catalog *catalog,
                                          const struct sprof_resolver_options *options)
{
    struct sprof_resolver *resolver = calloc(1, sizeof(*resolver));
    if (!resolver)
        return NULL;
    resolver->catalog = catalog;
    sprof_finder_init(&resolver->finder, options);
    return resolver;
}

void sprof_resolver_free(struct sprof_resolver *resolver)
{
    if (!resolver)
        return;
    for (size_t i = 0; i < resolver->modules.count; i++)
        sprof_module_resolver_free(&resolver->modules.items[i]);
    sprof_vec_free(&resolver->modules);
    sprof_vec_free(&resolver->places);
    sprof_vec_free(&resolver->functions);
    sprof_arena_clear(&resolver->place_memory);
    sprof_map_clear(&resolver->files);
    sprof_finder_clear(&resolver->finder);
    free(resolver);
}

static bool take_modules(struct sprof_resolver *resolver)
{
    const struct sprof_catalog *catalog = resolver->catalog;
    for (uint32_t id = (uint32_t)resolver->modules.count;
         id < sprof_catalog_count(catalog, SPROF_MODULES); id++) {
        struct sprof_module_resolver module = {.module = sprof_catalog_module(catalog, id)};
        if (!sprof_vec_push(&resolver->modules, module))
            return false;
    }
    while (resolver->attachments_seen < sprof_catalog_count(catalog, SPROF_ATTACHMENTS)) {
        const struct sprof_attachment *attachment =
            sprof_catalog_attachment(catalog, resolver->attachments_seen++);
        struct sprof_module_resolver *module = &resolver->modules.items[attachment->module];
        if (!sprof_packed_add(&module->packed, attachment) ||
            !sprof_jit_facts_add(&module->jit, attachment) ||
            (attachment->kind == SPROF_ATTACH_SYMBOL &&
             !sprof_vec_push(&module->saved_symbols, attachment)))
            return false;
    }
    return true;
}

static bool take_locations(struct sprof_resolver *resolver)
{
    for (uint32_t id = (uint32_t)resolver->places.count;
         id < sprof_catalog_count(resolver->catalog, SPROF_LOCATIONS); id++) {
        struct sprof_request request = {
            *sprof_catalog_location(resolver->catalog, id),
            sprof_arena_alloc(&resolver->place_memory, sizeof(struct sprof_place))};
        if (!request.place || !sprof_vec_push(&resolver->places, request.place) ||
            !sprof_vec_push(&resolver->modules.items[request.location.module].requests, request))
            return false;
    }
    return true;
}

static void *resolve_some_modules(void *context)
{
    struct shared_work *work = context;
    struct sprof_resolver *resolver = work->resolver;
    for (size_t i; (i = work->next_module++) < resolver->modules.count;) {
        struct sprof_module_resolver *module = &resolver->modules.items[i];
        if (module->requests.count > 0 && !sprof_module_resolve(module, &resolver->finder))
            work->has_failed = true;
    }
    return NULL;
}

static bool resolve_modules(struct sprof_resolver *resolver)
{
    size_t busy_count = 0;
    for (size_t i = 0; i < resolver->modules.count; i++)
        busy_count += resolver->modules.items[i].requests.count > 0;
    elf_version(EV_CURRENT); /* sets a global, so it comes before the threads */

    struct shared_work work = {.resolver = resolver};
    sprof_run_workers(busy_count, resolve_some_modules, &work);
    return !work.has_failed;
}

static bool intern_file(struct sprof_resolver *resolver, const char **file)
{
    if (!*file)
        return true;
    const void *entry = sprof_map_put(&resolver->files, *file, strlen(*file), NULL);
    if (entry)
        *file = sprof_map_key(entry);
    return entry;
}

/* The frames and functions are the resolver's own; they are const only to its callers. */
static bool publish_frame(struct sprof_resolver *resolver, uint32_t module,
                          struct sprof_frame *frame)
{
    struct sprof_function *function = (struct sprof_function *)frame->function;
    if (function->id == SPROF_NO_ID) {
        function->id = (uint32_t)resolver->functions.count;
        function->module = module;
        if (!intern_file(resolver, &function->file) ||
            !sprof_vec_push(&resolver->functions, function))
            return false;
    }
    return intern_file(resolver, &frame->file);
}

/* Numbers functions on one thread, so that the same catalog always gives the same ids. */
static bool publish(struct sprof_resolver *resolver)
{
    for (uint32_t id = 0; id < resolver->modules.count; id++) {
        struct sprof_module_resolver *module = &resolver->modules.items[id];
        for (size_t i = 0; i < module->requests.count; i++) {
            const struct sprof_place *place = module->requests.items[i].place;
            for (uint32_t depth = 0; depth < place->frame_count; depth++) {
                if (!publish_frame(resolver, id, (struct sprof_frame *)&place->frames[depth]))
                    return false;
            }
        }
        sprof_vec_free(&module->requests);
    }
    return true;
}

bool sprof_resolver_update(struct sprof_resolver *resolver, struct sprof_error *error)
{
    resolver->has_failed = resolver->has_failed || !take_modules(resolver) ||
                           !take_locations(resolver) || !resolve_modules(resolver) ||
                           !publish(resolver);
    return !resolver->has_failed || sprof_out_of_memory(error);
}

const struct sprof_place *sprof_resolver_place(const struct sprof_resolver *resolver,
                                               uint32_t location)
{
    return resolver->places.items[location];
}

uint32_t sprof_resolver_function_count(const struct sprof_resolver *resolver)
{
    return (uint32_t)resolver->functions.count;
}

const struct sprof_function *sprof_resolver_function(const struct sprof_resolver *resolver,
                                                     uint32_t id)
{
    return resolver->functions.items[id];
}

const char *sprof_resolver_module_note(const struct sprof_resolver *resolver, uint32_t module)
{
    return module < resolver->modules.count ? resolver->modules.items[module].note : NULL;
}

struct sprof_binary *sprof_resolver_binary(const struct sprof_resolver *resolver, uint32_t module)
{
    return module < resolver->modules.count ? resolver->modules.items[module].binary : NULL;
}
