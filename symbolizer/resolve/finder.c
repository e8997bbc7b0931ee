#include "resolve/finder.h"

#include <fts.h>

#include "resolve/object.h"

enum {
    MAX_INDEXED_ENTRIES = 100000
};

struct sprof_indexed_file {
    struct sprof_build_id build_id;
    const char *path;
};

void sprof_finder_init(struct sprof_finder *finder, const struct sprof_resolver_options *options)
{
    *finder = (struct sprof_finder){.lock = PTHREAD_MUTEX_INITIALIZER};
    if (options)
        finder->options = *options;
}

void sprof_finder_clear(struct sprof_finder *finder)
{
    sprof_vec_free(&finder->index);
    sprof_arena_clear(&finder->paths);
    pthread_mutex_destroy(&finder->lock);
}

static bool index_file(struct sprof_finder *finder, const char *path)
{
    struct sprof_object object;
    if (!sprof_object_open(&object, path))
        return true;
    struct sprof_indexed_file file = {sprof_object_build_id(&object),
                                      sprof_arena_strdup(&finder->paths, path)};
    sprof_object_close(&object);
    return file.path && sprof_vec_push(&finder->index, file);
}

static int by_name(const FTSENT **left, const FTSENT **right)
{
    return strcmp((*left)->fts_name, (*right)->fts_name);
}

static bool index_folder(struct sprof_finder *finder, const char *folder)
{
    char *const roots[] = {(char *)folder, NULL};
    FTS *walk =
        *folder ? fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, by_name) : NULL;
    if (!walk)
        return true;
    bool ok = true;
    FTSENT *entry;
    for (int seen = 0; ok && seen < MAX_INDEXED_ENTRIES && (entry = fts_read(walk)); seen++) {
        /* Those are found by name. */
        if (entry->fts_info == FTS_D && entry->fts_level > 0 &&
            strcmp(entry->fts_name, ".build-id") == 0)
            fts_set(walk, entry, FTS_SKIP);
        else if (entry->fts_info == FTS_F || entry->fts_info == FTS_SL)
            ok = index_file(finder, entry->fts_path);
    }
    fts_close(walk);
    return ok;
}

const char *sprof_finder_next(const struct sprof_search *search,
                              const struct sprof_build_id *build_id, size_t *position)
{
    struct sprof_finder *finder = search->finder;
    if (build_id->size == 0)
        return NULL;
    pthread_mutex_lock(&finder->lock);
    for (size_t i = 0; !finder->is_indexed && i < finder->options.debug_dir_count; i++)
        sprof_allocated(search->findings, index_folder(finder, finder->options.debug_dirs[i]));
    finder->is_indexed = true;
    pthread_mutex_unlock(&finder->lock);
    while (*position < finder->index.count) {
        const struct sprof_indexed_file *file = &finder->index.items[(*position)++];
        if (sprof_build_id_equal(&file->build_id, build_id))
            return file->path;
    }
    return NULL;
}
