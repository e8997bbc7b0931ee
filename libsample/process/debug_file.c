#include "process/debug_file.h"

#include <elfutils/libdwelf.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "process/mapped_file.h"
#include "support/cursor.h"
#include "support/debug_places.h"
#include "support/elf_file.h"
#include "support/file.h"

void sprof_debug_search_close(struct sprof_debug_search *search)
{
    if (search->elf) {
        elf_end(search->elf);
        close(search->fd);
    }
    search->elf = NULL;
}

static bool is_wanted(const struct sprof_debug_search *search)
{
    struct sprof_build_id build_id = sprof_build_id_of_elf(search->elf);
    /* A debuglink may lead back to the stripped binary itself. */
    return (search->build_id.size == 0 || sprof_build_id_equal(&build_id, &search->build_id)) &&
           sprof_elf_has_debug_data(search->elf);
}

static bool try_in(struct sprof_debug_search *search, const char *folder, const char *path)
{
    int length = snprintf(search->path, sizeof(search->path), "%s%s", folder, path);
    search->fd = length < PATH_MAX ? sprof_open_in_root(search->root, search->path) : -1;
    if (search->fd < 0)
        return false;
    /* The target chose the path, and reading an empty file in /proc may wait for ever. */
    struct stat status;
    if (fstat(search->fd, &status) == 0 && status.st_size > 0)
        search->elf = sprof_elf_from_fd(search->fd, ELF_C_READ);
    if (!search->elf)
        close(search->fd);
    else if (!is_wanted(search))
        sprof_debug_search_close(search);
    return search->elf;
}

static bool try_path(void *search, const char *path)
{
    return try_in(search, "", path);
}

static bool try_in_debug_dir(void *search, const char *path)
{
    return try_in(search, SPROF_SYSTEM_DEBUG_DIR, path);
}

static struct sprof_debug_places places_for(struct sprof_debug_search *search, const char *link,
                                            const char *path)
{
    return (struct sprof_debug_places){.try_path = try_path,
                                       .try_in_debug_dirs = try_in_debug_dir,
                                       .context = search,
                                       .build_id = search->build_id.bytes,
                                       .build_id_size = search->build_id.size,
                                       .link = link,
                                       .referrers = {path},
                                       .installed_path = path};
}

bool sprof_find_debug_file(struct sprof_debug_search *search, Elf *binary, const char *path)
{
    GElf_Word checksum;
    struct sprof_debug_places places =
        places_for(search, dwelf_elf_gnu_debuglink(binary, &checksum), path);
    return sprof_seek_debug_file(&places);
}

bool sprof_find_dwz_file(struct sprof_debug_search *search, Elf *debug, const char *path)
{
    Elf_Data *data = elf_getdata(sprof_elf_section(debug, ".gnu_debugaltlink"), NULL);
    if (!data || !data->d_buf)
        return false;
    struct sprof_cursor in = sprof_cursor_over(data->d_buf, data->d_size);
    const char *link = sprof_cursor_string(&in);
    search->build_id = sprof_build_id_from(in.at, in.left);
    struct sprof_debug_places places = places_for(search, link, path);
    return in.left > 0 && sprof_seek_dwz_file(&places);
}

bool sprof_find_debug_file_of(struct sprof_debug_search *search, const struct sprof_image *image)
{
    char root[sizeof("/proc/-2147483648/root")];
    (void)snprintf(root, sizeof(root), "/proc/%d/root", image->opener_tid);
    *search = (struct sprof_debug_search){.root = root, .build_id = image->module.build_id};
    bool may_exist = image->module.kind == SPROF_MODULE_FILE && search->build_id.size > 0;
    bool found = may_exist && image->opener_tid > 0 &&
                 sprof_find_debug_file(search, image->elf, image->module.path);
    search->root = "/";
    return found || (may_exist && sprof_find_debug_file(search, image->elf, image->module.path));
}
