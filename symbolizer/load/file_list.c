#include "load/file_list.h"

#include <sys/stat.h>

#include "load/copies.h"

static bool is_empty(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size == 0;
}

bool sprof_list_recordings(struct sprof_profile *profile, struct sprof_run *notes)
{
    const struct sprof_strings *paths = &profile->input->paths;
    bool ok = true;
    for (size_t i = 0; ok && i < paths->count; i++) {
        struct sprof_recording recording = {.path = paths->items[i]};
        bool is_last_hope = i + 1 == paths->count && profile->recordings.count == 0;
        ok = is_last_hope || !is_empty(recording.path)
                 ? sprof_vec_push(&profile->recordings, recording)
                 : sprof_run_note(notes, "%s is empty, and was left out", recording.path);
    }
    return ok && sprof_leave_out_copies(profile, notes);
}
