#include "load/file_list.h"

#include <sys/stat.h>

#include "load/copies.h"
#include "load/series.h"

static bool is_empty(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size == 0;
}

static bool leave_out_empty(struct sprof_profile *profile, struct sprof_run *notes)
{
    struct sprof_recording *files = profile->recordings.items;
    size_t count = profile->recordings.count;
    profile->recordings.count = 0;
    for (size_t i = 0; i < count; i++) {
        bool is_last_hope = i + 1 == count && profile->recordings.count == 0;
        if (is_last_hope || !is_empty(files[i].path))
            files[profile->recordings.count++] = files[i];
        else if (!sprof_run_note(notes, "%s is empty, and was left out", files[i].path))
            return false;
    }
    return true;
}

bool sprof_list_recordings(struct sprof_profile *profile, struct sprof_run *notes,
                           struct sprof_error *error)
{
    for (size_t i = 0; i < profile->input->paths.count; i++)
        if (!sprof_add_named_files(profile, profile->input->paths.items[i], notes, error))
            return false;
    return (leave_out_empty(profile, notes) && sprof_leave_out_copies(profile, notes)) ||
           sprof_out_of_memory(error);
}
