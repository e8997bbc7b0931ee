#include "load/merge.h"

#include <string.h>

#include "resolve/jit_code.h"
#include "resolve/jit_names.h"
#include "support/buffer.h"

static bool merge_modules(struct sprof_profile *profile)
{
    struct sprof_map firsts = SPROF_MAP_OF(uint32_t);
    uint32_t count = sprof_catalog_count(profile->catalog, SPROF_MODULES);
    bool ok = true;
    for (uint32_t id = 0; ok && id < count; id++) {
        const struct sprof_module *module = sprof_catalog_module(profile->catalog, id);
        /* The mere name of a data mapping must not stand for a binary, so its key has the NUL. */
        size_t key_size = strlen(module->path) + (module->kind == SPROF_MODULE_UNKNOWN);
        bool added;
        uint32_t *first = sprof_map_put(&firsts, module->path, key_size, &added);
        if (added)
            *first = id;
        ok = first && sprof_vec_push(&profile->merged_modules, *first);
    }
    sprof_map_clear(&firsts);
    return ok;
}

/* Namesakes within one module stay apart, and so does unnamed code: its address in one build says
 * nothing about another. Unnamed JIT code goes by its process, whose code has many modules. */
static bool merge_functions(struct sprof_profile *profile, bool plain_jit_names)
{
    struct sprof_map firsts = SPROF_MAP_OF(uint32_t);
    struct sprof_buffer key = {0};
    uint32_t count = sprof_resolver_function_count(profile->resolver);
    bool ok = true;
    for (uint32_t id = 0; ok && id < count; id++) {
        const struct sprof_function *function = sprof_resolver_function(profile->resolver, id);
        key.bytes.count = 0;
        sprof_buffer_u32(&key, profile->merged_modules.items[function->module]);
        bool is_plain =
            plain_jit_names &&
            sprof_catalog_module(profile->catalog, function->module)->kind == SPROF_MODULE_JIT;
        if (is_plain)
            sprof_put_plain_jit_name(&key, function->name);
        else
            sprof_buffer_string(&key, function->name);
        sprof_buffer_string(&key, is_plain ? NULL : function->file);
        bool added = false;
        uint32_t *first =
            key.failed ? NULL : sprof_map_put(&firsts, key.bytes.items, key.bytes.count, &added);
        if (added)
            *first = id;
        bool merges = first && (function->is_named || sprof_is_unnamed_code_of_process(function)) &&
                      (is_plain || sprof_resolver_function(profile->resolver, *first)->module !=
                                       function->module);
        ok = first && sprof_vec_push(&profile->merged_functions, merges ? *first : id) &&
             sprof_vec_push(&profile->functions, *function);
    }
    sprof_buffer_free(&key);
    sprof_map_clear(&firsts);
    return ok;
}

bool sprof_merge_builds(struct sprof_profile *profile, bool plain_jit_names)
{
    return merge_modules(profile) && merge_functions(profile, plain_jit_names);
}
