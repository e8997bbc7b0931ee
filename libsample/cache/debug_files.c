#include "cache/debug_files.h"

#include <sys/stat.h>

#include "process/debug_file.h"
#include "process/mapped_file.h"
#include "support/clock.h"
#include "support/elf_file.h"

static int shelve_found(const struct sprof_debug_search *search, const struct sprof_build_id *key,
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
    struct sprof_debug_search debug = {.root = binary->root,
                                       .build_id = sprof_build_id_of_elf(elf)};
    struct sprof_debug_search dwz = {.root = binary->root};
    if (!sprof_elf_section(elf, ".debug_info") && sprof_find_debug_file(&debug, elf, binary->path))
        sprof_find_dwz_file(&dwz, debug.elf, debug.path);
    else
        sprof_find_dwz_file(&dwz, elf, binary->path);
    int cause = shelve_found(&debug, &binary->key, capacity);
    if (cause == 0)
        cause = shelve_found(&dwz, &dwz.build_id, capacity);
    sprof_debug_search_close(&debug);
    sprof_debug_search_close(&dwz);
    elf_end(elf);
    return cause;
}
