#include "load/series.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define DIGIT "[0-9]"
#define THREE DIGIT DIGIT DIGIT
#define STAMP_PATTERN "." THREE THREE DIGIT DIGIT "T" THREE THREE "." THREE "Z"
#define STAMP_SIZE (sizeof(".20300131T140000.123Z") - 1)

typedef SPROF_VEC(const char *) path_list;

/* 0 for a file that is not rotated. */
static size_t prefix_size(const char *path)
{
    size_t size = strlen(path);
    return size > STAMP_SIZE && fnmatch(STAMP_PATTERN, path + size - STAMP_SIZE, 0) == 0
               ? size - STAMP_SIZE
               : 0;
}

bool sprof_are_one_series(const char *path, const char *other)
{
    size_t size = prefix_size(path);
    return size > 0 && size == prefix_size(other) && memcmp(path, other, size) == 0;
}

static int by_name(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

/* `folder` is empty or ends in a slash. An empty `stem` takes every series. Sets errno on failure.
 */
static bool list_members(struct sprof_arena *texts, const char *folder, const char *stem,
                         path_list *members)
{
    DIR *entries = opendir(*folder ? folder : ".");
    bool ok = entries != NULL;
    for (const struct dirent *entry; ok && (entry = readdir(entries));) {
        size_t size = prefix_size(entry->d_name);
        if (size == 0 ||
            (*stem && (size != strlen(stem) || memcmp(entry->d_name, stem, size) != 0)))
            continue;
        const char *path = sprof_arena_printf(texts, "%s%s", folder, entry->d_name);
        ok = path && sprof_vec_push(members, path);
        errno = ENOMEM;
    }
    if (entries)
        closedir(entries);
    sprof_vec_sort(members, by_name);
    return ok;
}

/* A folder that cannot be listed has no series, and its files speak for themselves. */
static bool list_by_prefix(struct sprof_arena *texts, const char *prefix, path_list *members,
                           struct sprof_error *error)
{
    const char *slash = strrchr(prefix, '/');
    const char *stem = slash ? slash + 1 : prefix;
    const char *folder = sprof_arena_printf(texts, "%.*s", (int)(stem - prefix), prefix);
    if (!folder || (*stem && !list_members(texts, folder, stem, members) && errno == ENOMEM))
        return sprof_out_of_memory(error);
    return true;
}

static bool list_folder(struct sprof_arena *texts, const char *path, path_list *members,
                        struct sprof_run *notes, struct sprof_error *error)
{
    const char *folder =
        sprof_arena_printf(texts, "%s%s", path, path[strlen(path) - 1] == '/' ? "" : "/");
    if (!folder)
        return sprof_out_of_memory(error);
    if (!list_members(texts, folder, "", members))
        return sprof_fail(error, "cannot read %s: %m", path);
    if (members->count == 0)
        return true;
    const char *first = members->items[0];
    const char *last = members->items[members->count - 1];
    return sprof_are_one_series(first, last) ||
           sprof_run_note(
               notes,
               "%s holds several rotations, which are merged: name one by its prefix, such as %.*s",
               path, (int)prefix_size(first), first) ||
           sprof_out_of_memory(error);
}

/* A file that a rotation has overtaken would otherwise pass for the newest recording. */
static bool note_series_beside(struct sprof_arena *texts, const char *path, struct sprof_run *notes,
                               struct sprof_error *error)
{
    path_list beside = {0};
    bool ok = list_by_prefix(texts, path, &beside, error) &&
              (beside.count == 0 ||
               sprof_run_note(
                   notes, "%s is one file; its rotated namesakes were not read: name them as %s.*Z",
                   path, path) ||
               sprof_out_of_memory(error));
    sprof_vec_free(&beside);
    return ok;
}

static bool list_named(struct sprof_profile *profile, const char *path, path_list *members,
                       struct sprof_run *notes, struct sprof_error *error)
{
    struct stat status;
    if (strcmp(path, "-") == 0)
        return true;
    if (stat(path, &status) != 0)
        return list_by_prefix(&profile->texts, path, members, error);
    if (S_ISDIR(status.st_mode))
        return list_folder(&profile->texts, path, members, notes, error);
    return profile->input->paths.count > 1 ||
           note_series_beside(&profile->texts, path, notes, error);
}

bool sprof_add_named_files(struct sprof_profile *profile, const char *path, struct sprof_run *notes,
                           struct sprof_error *error)
{
    path_list members = {0};
    bool ok = list_named(profile, path, &members, notes, error);
    for (size_t i = 0; ok && i < SPROF_MAX(members.count, 1); i++)
        ok = sprof_vec_push(
                 &profile->recordings,
                 (struct sprof_recording){.path = i < members.count ? members.items[i] : path}) ||
             sprof_out_of_memory(error);
    sprof_vec_free(&members);
    return ok;
}
