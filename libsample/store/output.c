#include "store/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/file.h"

static char *with_suffix(const char *path, const char *suffix)
{
    char *joined;
    return asprintf(&joined, "%s%s", path, suffix) < 0 ? NULL : joined;
}

static bool open_temporary(struct sprof_output *output, struct sprof_error *error)
{
    struct stat status;
    /* Following a link would let another user choose which file root displaces. */
    if (lstat(output->path, &status) == 0 && S_ISLNK(status.st_mode))
        return sprof_fail(error,
                          "cannot write %s: it is a symbolic link; name the file itself, or - for "
                          "standard output",
                          output->path);
    char *temporary_path = with_suffix(output->path, ".XXXXXX");
    if (!temporary_path)
        return sprof_out_of_memory(error);
    output->fd = mkostemp(temporary_path, O_CLOEXEC);
    if (output->fd < 0) {
        sprof_error_set(error, "cannot create %s: %m", output->path);
        free(temporary_path);
        return false;
    }
    output->temporary_path = temporary_path;
    return true;
}

static bool set_paths(struct sprof_output *output, const char *path, struct sprof_error *error)
{
    *output = (struct sprof_output){
        .fd = -1, .path = strdup(path), .old_path = with_suffix(path, ".old")};
    if (!output->path || !output->old_path)
        return sprof_out_of_memory(error);
    return *path != '\0' || sprof_fail(error, "the output file's name is empty");
}

bool sprof_output_open_regular(struct sprof_output *output, const char *path,
                               struct sprof_error *error)
{
    return set_paths(output, path, error) && open_temporary(output, error);
}

bool sprof_output_open(struct sprof_output *output, const char *path, struct sprof_error *error)
{
    if (!set_paths(output, path, error))
        return false;
    struct stat status;
    if (strcmp(path, "-") == 0)
        output->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    else if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        output->fd = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
    else
        return open_temporary(output, error);
    if (output->fd < 0)
        return sprof_fail(error, "cannot write %s: %m", path);
    if (isatty(output->fd))
        return sprof_fail(error, "will not write a recording to a terminal");
    return true;
}

static bool publish(struct sprof_output *output, struct sprof_error *error)
{
    output->displaced_old = rename(output->path, output->old_path) == 0;
    if (!output->displaced_old && errno != ENOENT)
        return sprof_fail(error, "cannot rename %s to %s: %m", output->path, output->old_path);
    if (rename(output->temporary_path, output->path) != 0)
        return sprof_fail(error, "cannot create %s: %m", output->path);
    output->published = true;
    free(output->temporary_path);
    output->temporary_path = NULL;
    return true;
}

bool sprof_output_write(struct sprof_output *output, const void *bytes, size_t size,
                        struct sprof_error *error)
{
    if (!sprof_write_all(output->fd, bytes, size))
        return sprof_fail(error, "cannot write %s: %m", output->path);
    return !output->temporary_path || publish(output, error);
}

void sprof_output_withdraw(struct sprof_output *output)
{
    if (output->displaced_old)
        rename(output->old_path, output->path);
    else if (output->published)
        unlink(output->path);
}

void sprof_output_close(struct sprof_output *output)
{
    if (output->temporary_path)
        unlink(output->temporary_path);
    if (output->fd >= 0)
        close(output->fd);
    free(output->path);
    free(output->old_path);
    free(output->temporary_path);
}
