#include "analysis/file_list.h"

#include <sys/stat.h>

static bool is_empty(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size == 0;
}

bool sprof_list_recordings(struct sprof_profile *profile)
{
    const struct sprof_strings *paths = &profile->input->paths;
    for (size_t i = 0; i < paths->count; i++) {
        struct sprof_recording recording = {.path = paths->items[i]};
        bool is_last_hope = i + 1 == paths->count && profile->recordings.count == 0;
        if ((is_last_hope || !is_empty(recording.path)) &&
            !sprof_vec_push(&profile->recordings, recording))
            return false;
    }
    return true;
}

static bool note_if_repeated(struct sprof_recording *recording, struct sprof_map *seen)
{
    struct stat status;
    if (stat(recording->path, &status) != 0)
        return true;
    const uint64_t identity[] = {status.st_dev, status.st_ino};
    bool is_new;
    return sprof_map_put(seen, identity, sizeof(identity), &is_new) &&
           (is_new ||
            sprof_run_note(&recording->run, "%s is named more than once, and counts each time",
                           recording->path));
}

bool sprof_note_odd_files(struct sprof_profile *profile)
{
    const struct sprof_strings *paths = &profile->input->paths;
    struct sprof_recording *recordings = profile->recordings.items;
    struct sprof_map seen = {0};
    bool ok = true;
    for (size_t i = 0, next = 0; ok && i < paths->count; i++) {
        if (next < profile->recordings.count && recordings[next].path == paths->items[i])
            ok = note_if_repeated(&recordings[next++], &seen);
        else
            ok = sprof_run_note(&recordings[0].run, "%s is empty, and was left out",
                                paths->items[i]);
    }
    sprof_map_clear(&seen);
    return ok;
}
