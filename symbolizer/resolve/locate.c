#include "resolve/locate.h"

#include <errno.h>
#include <fcntl.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "resolve/debuginfod.h"

struct binary_search {
    const struct sprof_module *module;
    struct sprof_object *found;
    bool saw_different;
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

bool sprof_module_has_identity(const struct sprof_module *module)
{
    return module->build_id.size || module->content_hash || module->file_size ||
           module->modified_ns;
}

/* A debug file has the binary's build id, but neither its code nor its file offsets. */
static bool is_debug_file(const struct sprof_object *object)
{
    GElf_Shdr header;
    return gelf_getshdr(sprof_elf_section(object->elf, ".text"), &header) &&
           header.sh_type == SHT_NOBITS;
}

static bool is_module(const struct sprof_object *object, const struct sprof_module *module)
{
    if (module->build_id.size)
        return sprof_object_has_build_id(object, &module->build_id) && !is_debug_file(object);
    if (module->content_hash)
        return has_content_hash(object, module->content_hash);
    return (!module->file_size || module->file_size == sprof_object_bytes(object).left) &&
           (!module->modified_ns || module->modified_ns == object->modified_ns);
}

static bool keep_if_module(struct binary_search *search, bool opened)
{
    if (!opened || is_module(search->found, search->module))
        return opened;
    sprof_object_close(search->found);
    search->saw_different = true;
    return false;
}

struct sprof_build_id sprof_cache_key_of(const struct sprof_module *module)
{
    return module->build_id.size || !module->content_hash
               ? module->build_id
               : sprof_build_id_from(module->content_hash, SPROF_CONTENT_HASH_SIZE);
}

bool sprof_open_cached(struct sprof_object *object, enum sprof_cached_kind kind,
                       const struct sprof_build_id *key)
{
    char path[PATH_MAX];
    if (!sprof_cached_path(path, kind, key->bytes, key->size) || !sprof_object_open(object, path))
        return false;
    sprof_cache_mark_used(AT_FDCWD, path);
    object->modified_ns = 0;
    return true;
}

/* Any place will do for a file that proves itself. */
static bool try_elsewhere(const struct sprof_search *outer, struct sprof_object *binary)
{
    const struct sprof_module *module = outer->module;
    const char *symfs = outer->finder->options.symfs;
    struct binary_search search = {module, binary, false};
    struct sprof_build_id key = sprof_cache_key_of(module);
    if ((symfs && keep_if_module(&search, sprof_object_open(binary, module->path))) ||
        keep_if_module(&search, sprof_open_cached(binary, SPROF_CACHED_BINARY, &key)))
        return true;
    size_t position = 0;
    for (const char *path; (path = sprof_finder_next(outer, &module->build_id, &position));) {
        if (keep_if_module(&search, sprof_object_open(binary, path)))
            return true;
    }
    if (!keep_if_module(&search,
                        sprof_download(outer, SPROF_DOWNLOAD_BINARY, &module->build_id, binary)))
        return false;
    binary->modified_ns = 0;
    return true;
}

enum sprof_identity_match sprof_locate_binary(const struct sprof_search *search,
                                              struct sprof_object *binary)
{
    const struct sprof_module *module = search->module;
    const char *symfs = search->finder->options.symfs;
    bool has_identity = sprof_module_has_identity(module);
    struct binary_search named = {module, binary, false};
    if (keep_if_module(&named, sprof_object_open_at(binary, "%s%s%s", symfs ? symfs : "",
                                                    symfs ? "/" : "", module->path)))
        return has_identity ? SPROF_MATCH_VERIFIED : SPROF_MATCH_UNVERIFIED;
    int cause = errno;
    if (has_identity &&
        ((symfs && keep_if_module(&named, sprof_object_open_at(binary, "%s/%s", symfs,
                                                               sprof_module_name(module)))) ||
         try_elsewhere(search, binary)))
        return SPROF_MATCH_VERIFIED;
    errno = cause;
    return named.saw_different ? SPROF_MATCH_DIFFERENT : SPROF_MATCH_UNREADABLE;
}
