#include "cache/debug_files.h"

#include <elfutils/libdwelf.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "process/mapped_file.h"
#include "support/clock.h"
#include "support/cursor.h"
#include "support/elf_file.h"
#include "support/file.h"

struct search {
    const char *root;
    struct sprof_build_id build_id; /* without one, the report checks the debuglink's checksum */
    char path[PATH_MAX];            /* this and the rest are of the file found */
    int fd;
    Elf *elf;
};

static void close_found(struct search *search)
{
    if (search->elf) {
        elf_end(search->elf);
        close(search->fd);
    }
    search->elf = NULL;
}

static bool is_wanted(const struct search *search)
{
    struct sprof_build_id build_id = sprof_build_id_of_elf(search->elf);
    /* A debuglink may lead back to the stripped binary itself. */
    return (search->build_id.size == 0 || sprof_build_id_equal(&build_id, &search->build_id)) &&
           sprof_elf_has_debug_data(search->elf);
}

__attribute__((format(printf, 2, 3))) static bool try_path(struct search *search,
                                                           const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(search->path, sizeof(search->path), format, arguments);
    va_end(arguments);
    search->fd = length < PATH_MAX ? sprof_open_in_root(search->root, search->path) : -1;
    if (search->fd < 0)
        return false;
    search->elf = sprof_elf_from_fd(search->fd, ELF_C_READ);
    if (!search->elf)
        close(search->fd);
    else if (!is_wanted(search))
        close_found(search);
    return search->elf;
}

static bool try_build_id(struct search *search)
{
    const struct sprof_build_id *id = &search->build_id;
    struct sprof_hex hex = sprof_hex_of(id->bytes, id->size);
    return id->size > 0 && try_path(search, SPROF_SYSTEM_DEBUG_DIR "/.build-id/%.2s/%s.debug",
                                    hex.text, hex.text + 2);
}

static int folder_length(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash - path) : 0;
}

static bool find_debug_file(struct search *search, Elf *binary, const char *path)
{
    GElf_Word checksum;
    const char *link = dwelf_elf_gnu_debuglink(binary, &checksum);
    int length = folder_length(path);
    return try_build_id(search) ||
           (link && (try_path(search, "%.*s/%s", length, path, link) ||
                     try_path(search, "%.*s/.debug/%s", length, path, link) ||
                     try_path(search, SPROF_SYSTEM_DEBUG_DIR "%.*s/%s", length, path, link) ||
                     try_path(search, SPROF_SYSTEM_DEBUG_DIR "/%s", link)));
}

static bool find_dwz_file(struct search *search, Elf *debug, const char *path)
{
    Elf_Data *data = elf_getdata(sprof_elf_section(debug, ".gnu_debugaltlink"), NULL);
    if (!data || !data->d_buf)
        return false;
    struct sprof_cursor in = sprof_cursor_over(data->d_buf, data->d_size);
    const char *link = sprof_cursor_string(&in);
    const char *in_debug_dir = strstr(link, "/.dwz/");
    search->build_id = sprof_build_id_from(in.at, in.left);
    return in.left > 0 &&
           (try_build_id(search) ||
            try_path(search, "%.*s/%s", *link == '/' ? 0 : folder_length(path), path, link) ||
            (in_debug_dir && try_path(search, SPROF_SYSTEM_DEBUG_DIR "%s", in_debug_dir)));
}

static int shelve_found(const struct search *search, const struct sprof_build_id *key,
                        uint64_t capacity)
{
    struct stat status;
    if (!search->elf || fstat(search->fd, &status) != 0)
        return 0;
    struct sprof_original original = {search->fd, (uint64_t)status.st_size,
                                      sprof_timespec_ns(status.st_mtim)};
    return sprof_shelve(&original, SPROF_CACHED_DEBUG_FILE, key, capacity);
}

int sprof_shelve_debug_files(const struct sprof_rooted_binary *binary, uint64_t capacity)
{
    Elf *elf = sprof_elf_from_fd(binary->fd, ELF_C_READ);
    if (!elf)
        return 0;
    struct search debug = {.root = binary->root, .build_id = sprof_build_id_of_elf(elf)};
    struct search dwz = {.root = binary->root};
    if (!sprof_elf_section(elf, ".debug_info") && find_debug_file(&debug, elf, binary->path))
        find_dwz_file(&dwz, debug.elf, debug.path);
    else
        find_dwz_file(&dwz, elf, binary->path);
    int cause = shelve_found(&debug, &binary->key, capacity);
    if (cause == 0)
        cause = shelve_found(&dwz, &dwz.build_id, capacity);
    close_found(&debug);
    close_found(&dwz);
    elf_end(elf);
    return cause;
}
