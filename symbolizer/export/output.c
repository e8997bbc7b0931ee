#include "export/output.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/file.h"

bool sprof_check_not_input(const struct sprof_strings *recordings, const char *path,
                           struct sprof_error *error)
{
    struct stat output;
    if (!path || stat(path, &output) != 0 || !S_ISREG(output.st_mode))
        return true;
    for (size_t i = 0; i < recordings->count; i++) {
        struct stat recording;
        if (stat(recordings->items[i], &recording) == 0 && recording.st_dev == output.st_dev &&
            recording.st_ino == output.st_ino)
            return sprof_fail(error, "%s is the recording itself: write to another file", path);
    }
    return true;
}

static bool is_ready(struct sprof_export_file *file)
{
    if (file->fd < 0 && !file->failure) {
        file->fd = open(file->path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
        file->failure = file->fd < 0 ? errno : 0;
    }
    return !file->failure;
}

static ssize_t write_bytes(void *cookie, const char *bytes, size_t size)
{
    struct sprof_export_file *file = cookie;
    if (!file->is_abandoned && is_ready(file) && !sprof_write_all(file->fd, bytes, size))
        file->failure = errno;
    return file->failure ? 0 : (ssize_t)size;
}

bool sprof_export_file_start(struct sprof_export_file *file, const char *path,
                             struct sprof_error *error)
{
    *file = (struct sprof_export_file){.path = path, .fd = -1};
    file->stream = fopencookie(file, "w", (cookie_io_functions_t){.write = write_bytes});
    return file->stream || sprof_out_of_memory(error);
}

bool sprof_export_file_finish(struct sprof_export_file *file, bool is_wanted,
                              struct sprof_error *error)
{
    file->is_abandoned = !is_wanted;
    (void)fclose(file->stream);
    /* Empty output is a file too. */
    bool is_whole = is_wanted && is_ready(file);
    /* Part of a profile could pass for the whole. A pipe or device cannot take it back. */
    if (!is_whole && file->fd >= 0)
        (void)!ftruncate(file->fd, 0);
    if (file->fd >= 0 && close(file->fd) != 0 && is_whole) {
        file->failure = errno;
        is_whole = false;
    }
    if (is_whole || !is_wanted)
        return is_whole;
    errno = file->failure;
    return sprof_fail(error, "cannot %s %s: %m", file->fd < 0 ? "create" : "write", file->path);
}
