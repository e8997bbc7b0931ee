#include "support/debug_places.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "support/elf_file.h"
#include "support/vec.h"

/* The folder of `neighbour`, then `middle`, then `name`. False when that is too long. */
static bool join(char path[PATH_MAX], const char *neighbour, const char *middle, const char *name)
{
    const char *slash = strrchr(neighbour, '/');
    return snprintf(path, PATH_MAX, "%.*s%s%s", slash ? (int)(slash - neighbour) : 1,
                    slash ? neighbour : ".", middle, name) < PATH_MAX;
}

static bool try_beside(const struct sprof_debug_places *places, const char *middle,
                       const char *name)
{
    char path[PATH_MAX];
    for (size_t i = 0; i < SPROF_COUNT_OF(places->referrers); i++) {
        if (places->referrers[i] && join(path, places->referrers[i], middle, name) &&
            places->try_path(places->context, path))
            return true;
    }
    return false;
}

static bool try_build_id(const struct sprof_debug_places *places)
{
    if (places->build_id_size == 0)
        return false;
    struct sprof_hex hex = sprof_hex_of(places->build_id, places->build_id_size);
    char path[sizeof(hex.text) + sizeof("/.build-id//.debug")];
    (void)snprintf(path, sizeof(path), "/.build-id/%.2s/%s.debug", hex.text, hex.text + 2);
    return places->try_in_debug_dirs(places->context, path);
}

static bool try_name(const struct sprof_debug_places *places, const char *name)
{
    char path[PATH_MAX];
    return try_beside(places, "/", name) || try_beside(places, "/.debug/", name) ||
           (join(path, places->installed_path, "/", name) &&
            places->try_in_debug_dirs(places->context, path)) ||
           (join(path, "/", "/", name) && places->try_in_debug_dirs(places->context, path));
}

bool sprof_seek_debug_file(const struct sprof_debug_places *places)
{
    const char *link = places->link;
    if (!link && places->build_id_size == 0)
        return false;
    const char *slash = strrchr(places->installed_path, '/');
    char usual[PATH_MAX];
    (void)snprintf(usual, sizeof(usual), "%s.debug", slash ? slash + 1 : places->installed_path);
    return try_build_id(places) || (link && try_name(places, link)) ||
           ((!link || strcmp(link, usual) != 0) && try_name(places, usual));
}

bool sprof_seek_dwz_file(const struct sprof_debug_places *places)
{
    const char *link = places->link;
    const char *in_debug_dir = strstr(link, "/.dwz/");
    if (try_build_id(places) ||
        (in_debug_dir && places->try_in_debug_dirs(places->context, in_debug_dir)))
        return true;
    return link[0] == '/' ? places->try_path(places->context, link) : try_beside(places, "/", link);
}
