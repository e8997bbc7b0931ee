#include "resolve/debug_files.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <libdeflate.h>
#include <stdio.h>

#include "resolve/debuginfod.h"
#include "resolve/locate.h"

struct debug_search {
    const struct sprof_search *outer;
    struct sprof_build_id build_id;
    uint32_t crc; /* the proof when there is no build id */
    bool needs_dwarf;
    struct sprof_object candidate;
    struct sprof_object *found;
    bool saw_foreign;
};

/* Keeps the candidate if it is the best so far. True when the search can end. */
static bool judge(struct debug_search *search, bool opened)
{
    if (!opened)
        return false;
    struct sprof_object *file = &search->candidate;
    struct sprof_cursor bytes = sprof_object_bytes(file);
    bool matches = search->build_id.size ? sprof_object_has_build_id(file, &search->build_id)
                                         : libdeflate_crc32(0, bytes.at, bytes.left) == search->crc;
    search->saw_foreign |= !matches;
    /* A debuglink may lead back to the stripped binary itself. */
    bool is_useful = matches && sprof_elf_has_debug_data(file->elf);
    bool is_enough = is_useful && (!search->needs_dwarf || sprof_object_has_dwarf(file));
    if (is_enough || (is_useful && !search->found->elf)) {
        sprof_object_close(search->found);
        *search->found = *file;
    } else {
        sprof_object_close(file);
    }
    return is_enough;
}

static bool try_path(struct debug_search *search, const char *root, const char *folder,
                     const char *name)
{
    return judge(search, sprof_object_open_at(&search->candidate, "%s%s/%s", root, folder, name));
}

static bool try_debug_dirs(struct debug_search *search, const char *folder, const char *name)
{
    const struct sprof_resolver_options *options = &search->outer->finder->options;
    for (size_t i = 0; i < options->debug_dir_count; i++) {
        if (try_path(search, options->debug_dirs[i], folder, name))
            return true;
    }
    return (options->symfs &&
            judge(search,
                  sprof_object_open_at(&search->candidate, "%s" SPROF_SYSTEM_DEBUG_DIR "%s/%s",
                                       options->symfs, folder, name))) ||
           try_path(search, SPROF_SYSTEM_DEBUG_DIR, folder, name);
}

static bool try_build_id(struct debug_search *search)
{
    struct sprof_hex hex = sprof_hex_of(search->build_id.bytes, search->build_id.size);
    char name[sizeof(hex.text) + sizeof("/.debug")];
    (void)snprintf(name, sizeof(name), "%.2s/%s.debug", hex.text, hex.text + 2);
    return search->build_id.size && try_debug_dirs(search, "/.build-id", name);
}

static void copy_folder(char folder[PATH_MAX], const char *path)
{
    const char *slash = strrchr(path, '/');
    (void)snprintf(folder, PATH_MAX, "%.*s", slash ? (int)(slash - path) : 1, slash ? path : ".");
}

static bool try_beside(struct debug_search *search, const char *path, const char *subfolder,
                       const char *name)
{
    char real_path[PATH_MAX];
    char root[PATH_MAX];
    if (!path)
        return false;
    copy_folder(root, realpath(path, real_path) ? real_path : path);
    return try_path(search, root, subfolder, name);
}

static bool try_debuglink(struct debug_search *search, const struct sprof_object *binary,
                          const char *link)
{
    /* A copy of the binary has left its debug file behind. */
    const char *paths[] = {binary->path, search->outer->module->path};
    size_t count = paths[0] && strcmp(paths[0], paths[1]) == 0 ? 1 : 2;
    for (size_t i = 0; i < count; i++) {
        if (try_beside(search, paths[i], "", link) || try_beside(search, paths[i], "/.debug", link))
            return true;
    }
    char folder[PATH_MAX];
    copy_folder(folder, paths[1]);
    return try_debug_dirs(search, folder, link) || try_debug_dirs(search, "", link);
}

static bool try_cache(struct debug_search *search, enum sprof_cached_kind kind,
                      const struct sprof_build_id *key)
{
    return judge(search, sprof_open_cached(&search->candidate, kind, key));
}

/* A tree of debug files may have the names of their binaries. */
static bool try_in_place(struct debug_search *search)
{
    const char *symfs = search->outer->finder->options.symfs;
    const struct sprof_module *module = search->outer->module;
    return (symfs && (try_path(search, symfs, "", module->path) ||
                      try_path(search, symfs, "", sprof_module_name(module)))) ||
           try_debug_dirs(search, "", module->path);
}

/* The slow ways, by build id alone. */
static bool try_anywhere(struct debug_search *search)
{
    size_t position = 0;
    for (const char *path;
         (path = sprof_finder_next(search->outer, &search->build_id, &position));) {
        if (judge(search, sprof_object_open(&search->candidate, path)))
            return true;
    }
    return judge(search, sprof_download(search->outer, SPROF_DOWNLOAD_DEBUG_FILE, &search->build_id,
                                        &search->candidate));
}

void sprof_locate_debug_file(const struct sprof_search *search, const struct sprof_object *binary,
                             struct sprof_object *debug)
{
    struct debug_search own = {
        search, binary->elf ? sprof_object_build_id(binary) : search->module->build_id,
        .needs_dwarf = true, .found = debug};
    const char *link = binary->elf ? dwelf_elf_gnu_debuglink(binary->elf, &own.crc) : NULL;
    if (!link && own.build_id.size == 0)
        return;
    char usual_name[PATH_MAX];
    (void)snprintf(usual_name, sizeof(usual_name), "%s.debug", sprof_module_name(search->module));
    struct sprof_build_id key = sprof_cache_key_of(search->module);
    /* The cached binary has more to say if the file has been stripped since. */
    bool found =
        try_build_id(&own) || (link && try_debuglink(&own, binary, link)) ||
        ((!link || strcmp(link, usual_name) != 0) && try_debuglink(&own, binary, usual_name)) ||
        (!binary->elf && try_in_place(&own)) || try_cache(&own, SPROF_CACHED_DEBUG_FILE, &key) ||
        try_cache(&own, SPROF_CACHED_BINARY, &own.build_id) || try_anywhere(&own);
    search->findings->saw_foreign_debug_file = !found && own.saw_foreign;
}

static bool try_dwz_link(struct debug_search *search, const struct sprof_object *debug,
                         const char *link)
{
    const char *symfs = search->outer->finder->options.symfs;
    const char *in_debug_dir = strstr(link, "/.dwz/");
    if ((in_debug_dir && try_debug_dirs(search, "", in_debug_dir)) ||
        (symfs && try_path(search, symfs, "", link)))
        return true;
    return link[0] == '/' ? try_path(search, "", "", link)
                          : try_beside(search, debug->path, "", link) ||
                                try_beside(search, search->outer->module->path, "", link);
}

bool sprof_locate_shared_debug_file(const struct sprof_search *search,
                                    const struct sprof_object *debug, struct sprof_object *shared)
{
    const char *link;
    const void *build_id;
    ssize_t size = dwelf_dwarf_gnu_debugaltlink(debug->dwarf, &link, &build_id);
    if (size <= 0)
        return true;
    /* libdw would take any file at the linked path, and so another build's names. */
    struct debug_search own = {search, sprof_build_id_from(build_id, (size_t)size),
                               .found = shared};
    if (!try_build_id(&own) && !try_dwz_link(&own, debug, link) &&
        !try_cache(&own, SPROF_CACHED_DEBUG_FILE, &own.build_id) && !try_anywhere(&own)) {
        search->findings->lacks_shared_debug_file = true;
        return false;
    }
    if (!sprof_object_load_dwarf(shared, search->findings))
        return false;
    dwarf_setalt(debug->dwarf, shared->dwarf);
    return true;
}

static void try_package(const struct sprof_search *search, const char *root, const char *path,
                        struct sprof_package *package)
{
    struct sprof_object file;
    if (sprof_object_open_at(&file, "%s%s%s.dwp", root, *root ? "/" : "", path))
        sprof_package_add(package, &file, search->findings);
    else if (errno == ENOEXEC)
        search->findings->has_dwarf_package = true;
}

static void try_packages_in(const struct sprof_search *search, const char *root,
                            struct sprof_package *package)
{
    try_package(search, root, search->module->path, package);
    try_package(search, root, sprof_module_name(search->module), package);
}

void sprof_locate_packages(const struct sprof_search *search, const struct sprof_object *debug,
                           struct sprof_package *package)
{
    const struct sprof_resolver_options *options = &search->finder->options;
    try_package(search, "", search->module->path, package);
    if (strcmp(debug->path, search->module->path) != 0)
        try_package(search, "", debug->path, package);
    const char *suffix = strrchr(debug->path, '.');
    if (suffix && strcmp(suffix, ".debug") == 0) {
        char stem[PATH_MAX];
        (void)snprintf(stem, sizeof(stem), "%.*s", (int)(suffix - debug->path), debug->path);
        try_package(search, "", stem, package);
    }
    for (size_t i = 0; i < options->debug_dir_count; i++)
        try_packages_in(search, options->debug_dirs[i], package);
    if (options->symfs)
        try_packages_in(search, options->symfs, package);
    try_packages_in(search, SPROF_SYSTEM_DEBUG_DIR, package);
}
