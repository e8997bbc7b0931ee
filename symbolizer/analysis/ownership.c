#include "analysis/ownership.h"

#include <string.h>
#include <unistd.h>

#include "resolve/paths.h"

/* Each list ends with NULL. */
static const char *const system_folders[] = {"/usr",       "/bin",   "/sbin",      "/lib",
                                             "/lib32",     "/lib64", "/snap",      "/opt/rh",
                                             "/nix/store", "/rustc", "/rust/deps", NULL};

/* Containers build in these. */
static const char *const user_source_folders[] = {"/usr/src", "/usr/local/src", NULL};

/* Programs built on this machine are installed in these. */
static const char *const user_binary_folders[] = {"/usr/src", "/usr/local", NULL};

static const char *const package_marks[] = {
    "/usr/src/debug/", "/usr/src/rustc-", "/include/c++/",    "/lib/gcc/",
    "/lib/clang/",     "/.cargo/",        "/cargo/registry/", "/.rustup/",
    "/pkg/mod/",       "/.conan/",        "/.conan2/",        "/vcpkg_installed/",
    "/_deps/",         "/site-packages/", "/node_modules/",   NULL};

/* The folder "" holds every relative path. */
static bool is_below(const char *path, const char *folder)
{
    if (folder[0] == '\0' || strcmp(folder, "/") == 0)
        return (path[0] == '/') == (folder[0] == '/');
    size_t length = strlen(folder);
    return strncmp(path, folder, length) == 0 && (path[length] == '/' || path[length] == '\0');
}

static bool is_below_any(const char *path, const char *const *folders)
{
    while (*folders && !is_below(path, *folders))
        folders++;
    return *folders;
}

static bool is_installed(const char *path, const char *const *exceptions)
{
    for (const char *const *mark = package_marks; *mark; mark++) {
        if (strstr(path, *mark))
            return true;
    }
    return is_below_any(path, system_folders) && !is_below_any(path, exceptions);
}

static bool judge(const struct sprof_ownership *ownership, const char *file, const char *module)
{
    /* A distribution's sources have relative paths, or those of its build machines. */
    bool is_system_module = is_installed(module, user_binary_folders);
    for (size_t i = 0; i < ownership->folders.count; i++) {
        const char *folder = ownership->folders.items[i];
        if (is_below(file, folder) && (*folder || !is_system_module))
            return ownership->is_told;
    }
    return !ownership->is_told && !is_system_module && !is_installed(file, user_source_folders);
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
        *verdict = judge(ownership, file, sprof_catalog_module(ownership->catalog, module)->path);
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
        if (is_below(function->file, ownership->folders.items[i]))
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
    struct sprof_ownership ownership = {
        .catalog = catalog, .is_told = own_dirs.count > 0, .verdicts = SPROF_MAP_OF(bool)};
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
