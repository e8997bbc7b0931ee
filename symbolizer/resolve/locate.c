#include "resolve/locate.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <libdeflate.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#define SYSTEM_DEBUG_DIR "/usr/lib/debug"

struct debug_search {
    const struct sprof_resolver_options *options;
    struct sprof_build_id build_id;
    uint32_t crc; /* the proof when there is no build id */
    struct sprof_object *found;
    bool saw_foreign;
};

static bool has_content_hash(const struct sprof_object *object, const uint8_t *wanted)
{
    struct sprof_cursor bytes = sprof_object_bytes(object);
    if (!bytes.at)
        return false;
    XXH128_canonical_t hash;
    XXH128_canonicalFromHash(&hash, XXH3_128bits(bytes.at, bytes.left));
    return memcmp(hash.digest, wanted, SPROF_CONTENT_HASH_SIZE) == 0;
}

static bool has_build_id(const struct sprof_object *object, const struct sprof_build_id *wanted)
{
    struct sprof_build_id build_id = sprof_object_build_id(object);
    return sprof_build_id_equal(&build_id, wanted);
}

bool sprof_module_has_identity(const struct sprof_module *module)
{
    return module->build_id.size || module->content_hash || module->file_size ||
           module->modified_ns;
}

static bool is_module(const struct sprof_object *object, const struct sprof_module *module)
{
    if (module->build_id.size)
        return has_build_id(object, &module->build_id);
    if (module->content_hash)
        return has_content_hash(object, module->content_hash);
    return (!module->file_size || module->file_size == sprof_object_bytes(object).left) &&
           (!module->modified_ns || module->modified_ns == object->modified_ns);
}

__attribute__((format(printf, 2, 3))) static bool open_at(struct sprof_object *object,
                                                          const char *format, ...)
{
    char path[PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(path, sizeof(path), format, arguments);
    va_end(arguments);
    errno = ENAMETOOLONG;
    return length < PATH_MAX && sprof_object_open(object, path);
}

static bool keep_if_module(struct sprof_object *object, const struct sprof_module *module,
                           bool *saw_different)
{
    if (is_module(object, module))
        return true;
    sprof_object_close(object);
    *saw_different = true;
    return false;
}

enum sprof_match sprof_locate_binary(const struct sprof_module *module,
                                     const struct sprof_resolver_options *options,
                                     struct sprof_object *binary)
{
    const char *symfs = options->symfs;
    bool different = false;
    if (open_at(binary, "%s%s%s", symfs ? symfs : "", symfs ? "/" : "", module->path) &&
        keep_if_module(binary, module, &different))
        return sprof_module_has_identity(module) ? SPROF_MATCH_VERIFIED : SPROF_MATCH_UNVERIFIED;
    int cause = errno;
    /* Any other place will do for a file that proves itself. */
    if (symfs && sprof_module_has_identity(module) &&
        ((open_at(binary, "%s/%s", symfs, sprof_module_name(module)) &&
          keep_if_module(binary, module, &different)) ||
         (sprof_object_open(binary, module->path) && keep_if_module(binary, module, &different))))
        return SPROF_MATCH_VERIFIED;
    errno = cause;
    return different ? SPROF_MATCH_DIFFERENT : SPROF_MATCH_UNREADABLE;
}

static bool try_debug_file(struct debug_search *search, const char *root, const char *folder,
                           const char *name)
{
    struct sprof_object *file = search->found;
    if (!open_at(file, "%s%s/%s", root, folder, name))
        return false;
    struct sprof_cursor bytes = sprof_object_bytes(file);
    bool matches = search->build_id.size ? has_build_id(file, &search->build_id)
                                         : libdeflate_crc32(0, bytes.at, bytes.left) == search->crc;
    search->saw_foreign |= !matches;
    /* A debuglink may lead back to the stripped binary itself. */
    if (matches &&
        (sprof_object_has_dwarf(file) || sprof_object_section_of_type(file, SHT_SYMTAB) ||
         sprof_elf_section(file->elf, ".debug_str")))
        return true;
    sprof_object_close(file);
    return false;
}

static bool try_debug_dirs(struct debug_search *search, const char *folder, const char *name)
{
    const struct sprof_resolver_options *options = search->options;
    for (size_t i = 0; i < options->debug_dir_count; i++) {
        if (try_debug_file(search, options->debug_dirs[i], folder, name))
            return true;
    }
    char root[PATH_MAX];
    if (options->symfs &&
        snprintf(root, sizeof(root), "%s" SYSTEM_DEBUG_DIR, options->symfs) < PATH_MAX &&
        try_debug_file(search, root, folder, name))
        return true;
    return try_debug_file(search, SYSTEM_DEBUG_DIR, folder, name);
}

static bool try_build_id(struct debug_search *search)
{
    char name[2 * SPROF_MAX_BUILD_ID + sizeof("/.debug")];
    char *end = name;
    for (size_t i = 0; i < search->build_id.size; i++)
        end += sprintf(end, "%02x%s", search->build_id.bytes[i], i == 0 ? "/" : "");
    memcpy(end, ".debug", sizeof(".debug"));
    return search->build_id.size && try_debug_dirs(search, "/.build-id", name);
}

/* The caller frees it. */
static char *folder_of(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? strndup(path, (size_t)(slash - path)) : strdup(".");
}

static bool try_beside(struct debug_search *search, const struct sprof_object *object,
                       const char *subfolder, const char *name)
{
    char real_path[PATH_MAX];
    char *root = object->path && realpath(object->path, real_path) ? folder_of(real_path) : NULL;
    bool found = root && try_debug_file(search, root, subfolder, name);
    free(root);
    return found;
}

bool sprof_locate_debug_file(const struct sprof_object *binary, const char *path,
                             const struct sprof_resolver_options *options,
                             struct sprof_object *debug, struct sprof_findings *findings)
{
    struct debug_search search = {options, sprof_object_build_id(binary), .found = debug};
    if (try_build_id(&search))
        return true;
    const char *link = dwelf_elf_gnu_debuglink(binary->elf, &search.crc);
    char *folder = folder_of(path);
    bool found =
        sprof_allocated(findings, folder) && link &&
        (try_beside(&search, binary, "", link) || try_beside(&search, binary, "/.debug", link) ||
         try_debug_dirs(&search, folder, link) || try_debug_dirs(&search, "", link));
    free(folder);
    findings->saw_foreign_debug_file = !found && search.saw_foreign;
    return found;
}

bool sprof_locate_shared_debug_file(const struct sprof_object *debug,
                                    const struct sprof_resolver_options *options,
                                    struct sprof_object *shared, struct sprof_findings *findings)
{
    const char *link;
    const void *build_id;
    ssize_t size = dwelf_dwarf_gnu_debugaltlink(debug->dwarf, &link, &build_id);
    if (size <= 0)
        return true;
    /* libdw would take any file at the linked path, and so another build's names. */
    struct debug_search search = {options, sprof_build_id_from(build_id, (size_t)size),
                                  .found = shared};
    const char *in_debug_dir = strstr(link, "/.dwz/");
    if (!try_build_id(&search) && !(in_debug_dir && try_debug_dirs(&search, "", in_debug_dir)) &&
        !(options->symfs && try_debug_file(&search, options->symfs, "", link)) &&
        !(link[0] == '/' ? try_debug_file(&search, "", "", link)
                         : try_beside(&search, debug, "", link))) {
        findings->lacks_shared_debug_file = true;
        return false;
    }
    if (!sprof_object_load_dwarf(shared, findings))
        return false;
    dwarf_setalt(debug->dwarf, shared->dwarf);
    return true;
}
