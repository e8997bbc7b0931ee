#include "resolve/debug_files.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <libdeflate.h>
#include <stdio.h>

#include "resolve/debuginfod.h"
#include "resolve/locate.h"
#include "support/debug_places.h"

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

static bool try_in(struct debug_search *search, const char *folder, const char *path)
{
    return judge(search, sprof_object_open_at(&search->candidate, "%s%s%s", folder,
                                              *folder && *path != '/' ? "/" : "", path));
}

static bool try_path(void *search, const char *path)
{
    return try_in(search, "", path);
}

static bool try_in_debug_dirs(void *context, const char *path)
{
    struct debug_search *search = context;
    const struct sprof_resolver_options *options = &search->outer->finder->options;
    for (size_t i = 0; i < options->debug_dir_count; i++) {
        if (try_in(search, options->debug_dirs[i], path))
            return true;
    }
    return (options->symfs && judge(search, sprof_object_open_at(&search->candidate,
                                                                 "%s" SPROF_SYSTEM_DEBUG_DIR "/%s",
                                                                 options->symfs, path))) ||
           try_in(search, SPROF_SYSTEM_DEBUG_DIR, path);
}

/* A copy of a file has left behind what lay beside the binary that ran. */
static bool try_usual_places(struct debug_search *search, const struct sprof_object *referrer,
                             const char *link, bool (*seek)(const struct sprof_debug_places *))
{
    const char *installed = search->outer->module->path;
    struct sprof_debug_places places = {.try_path = try_path,
                                        .try_in_debug_dirs = try_in_debug_dirs,
                                        .context = search,
                                        .build_id = search->build_id.bytes,
                                        .build_id_size = search->build_id.size,
                                        .link = link,
                                        .referrers = {referrer->path, installed},
                                        .installed_path = installed};
    if (referrer->path && strcmp(referrer->path, installed) == 0)
        places.referrers[0] = NULL;
    char real[SPROF_COUNT_OF(places.referrers)][PATH_MAX];
    for (size_t i = 0; i < SPROF_COUNT_OF(real); i++) {
        if (places.referrers[i] && realpath(places.referrers[i], real[i]))
            places.referrers[i] = real[i];
    }
    return seek(&places);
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
    return (symfs && (try_in(search, symfs, module->path) ||
                      try_in(search, symfs, sprof_module_name(module)))) ||
           try_in_debug_dirs(search, module->path);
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
    struct sprof_build_id key = sprof_cache_key_of(search->module);
    /* The cached binary has more to say if the file has been stripped since. */
    bool found = try_usual_places(&own, binary, link, sprof_seek_debug_file) ||
                 (!binary->elf && try_in_place(&own)) ||
                 try_cache(&own, SPROF_CACHED_DEBUG_FILE, &key) ||
                 try_cache(&own, SPROF_CACHED_BINARY, &own.build_id) || try_anywhere(&own);
    search->findings->saw_foreign_debug_file = !found && own.saw_foreign;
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
    const char *symfs = search->finder->options.symfs;
    if (!try_usual_places(&own, debug, link, sprof_seek_dwz_file) &&
        !(symfs && try_in(&own, symfs, link)) &&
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
