#include "analysis/ownership.h"

#include <fnmatch.h>
#include <string.h>
#include <unistd.h>

#include "resolve/installed.h"
#include "resolve/jit_names.h"
#include "resolve/paths.h"

bool sprof_is_python_interpreter(const struct sprof_module *module)
{
    const char *name = sprof_module_name(module);
    return fnmatch("python[0-9]*", name, 0) == 0 || fnmatch("libpython[0-9]*", name, 0) == 0 ||
           strcmp(name, "python") == 0;
}

bool sprof_has_python_functions(const struct sprof_resolver *resolver)
{
    for (uint32_t id = 0; id < sprof_resolver_function_count(resolver); id++)
        if (sprof_is_python_name(sprof_resolver_function(resolver, id)->name))
            return true;
    return false;
}

static bool judge(const struct sprof_ownership *ownership, const char *file,
                  const struct sprof_module *module)
{
    /* A distribution's sources have relative paths, or those of its build machines. */
    bool is_system_module = sprof_is_installed_binary(module->path) ||
                            (ownership->runs_python && sprof_is_python_interpreter(module));
    for (size_t i = 0; i < ownership->folders.count; i++) {
        const char *folder = ownership->folders.items[i];
        if (sprof_is_below(file, folder) && (strcmp(folder, ".") != 0 || !is_system_module))
            return ownership->is_told;
    }
    return !ownership->is_told && !is_system_module && !sprof_is_installed_source(file);
}

bool sprof_is_own(struct sprof_ownership *ownership, const struct sprof_frame *frame)
{
    /* Code that the compiler puts on no line is still its function's. */
    const char *file = frame->file ? frame->file : frame->function->file;
    if (!file)
        return false;
    uint32_t module = frame->function->module;
    const uintptr_t key[] = {(uintptr_t)file, module};
    bool added = false;
    bool *verdict = sprof_map_put(&ownership->verdicts, key, sizeof(key), &added);
    ownership->failed |= !verdict;
    if (verdict && added)
        *verdict = judge(ownership, file, sprof_catalog_module(ownership->catalog, module));
    return verdict && *verdict;
}

static void add_folder(struct sprof_ownership *ownership, const char *base, const char *folder)
{
    const char *path = sprof_source_path(&ownership->texts, base, "", folder);
    ownership->failed |= !path || !sprof_vec_push(&ownership->folders, path);
}

/* A compiler may have recorded a folder as relative, through symbolic links, or without them. */
static void add_own_folder(struct sprof_ownership *ownership, const char *folder)
{
    add_folder(ownership, "", folder);
    char *here = get_current_dir_name();
    if (here)
        add_folder(ownership, here, folder);
    free(here);
    char *real = realpath(folder, NULL);
    if (real)
        add_folder(ownership, "", real);
    free(real);
}

/* Go may be installed anywhere, but its runtime is at the root of every stack. */
static void add_go_root(struct sprof_ownership *ownership, const struct sprof_function *function)
{
    if (!function->file || strncmp(function->name, "runtime.", strlen("runtime.")) != 0)
        return;
    const char *tail = strstr(function->file, "/src/runtime/");
    if (!tail)
        return;
    for (size_t i = 0; i < ownership->folders.count; i++) {
        if (sprof_is_below(function->file, ownership->folders.items[i]))
            return;
    }
    char *root = strndup(function->file, (size_t)(tail - function->file) + strlen("/src"));
    ownership->failed |= !root;
    if (root)
        add_folder(ownership, "", root);
    free(root);
}

struct sprof_ownership sprof_ownership_of(const struct sprof_catalog *catalog,
                                          const struct sprof_resolver *resolver,
                                          struct sprof_strings own_dirs)
{
    struct sprof_ownership ownership = {.catalog = catalog,
                                        .is_told = own_dirs.count > 0,
                                        .runs_python = sprof_has_python_functions(resolver),
                                        .verdicts = SPROF_MAP_OF(bool)};
    for (size_t i = 0; i < own_dirs.count; i++)
        add_own_folder(&ownership, own_dirs.items[i]);
    for (uint32_t id = 0; !ownership.is_told && id < sprof_resolver_function_count(resolver); id++)
        add_go_root(&ownership, sprof_resolver_function(resolver, id));
    return ownership;
}

void sprof_ownership_clear(struct sprof_ownership *ownership)
{
    sprof_vec_free(&ownership->folders);
    sprof_arena_clear(&ownership->texts);
    sprof_map_clear(&ownership->verdicts);
}
