#include "sprof/output.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "store/occupant.h"
#include "support/file.h"
#include "support/lock.h"

#define OLD_SUFFIX ".old"
#define IN_USE "another sprof is writing %s%s: stop it, or name another file with -o"

struct name {
    char text[NAME_MAX + sizeof(OLD_SUFFIX)];
};

static struct name name_with(const struct sprof_output *output, const char *suffix)
{
    struct name name;
    (void)snprintf(name.text, sizeof(name.text), "%s%s", output->end.name, suffix);
    return name;
}

bool sprof_output_cannot_create(const char *path, struct sprof_error *error)
{
    if (errno == SPROF_FOREIGN_LINK)
        return sprof_fail(error,
                          "will not write %s through another user's symbolic link: name the place "
                          "that it leads to",
                          path);
    return sprof_fail(error, "cannot create %s: %m", path);
}

static bool may_replace(const struct sprof_output *output, const char *suffix,
                        enum sprof_occupant occupant, struct sprof_error *error)
{
    const char *path = output->path;
    bool is_export = output->kind == SPROF_OUTPUT_EXPORT;
    switch (occupant) {
    case SPROF_OCCUPANT_NONE:
    case SPROF_OCCUPANT_EMPTY:
        return true;
    case SPROF_OCCUPANT_UNREADABLE:
        return sprof_fail(error,
                          "cannot tell whether %s%s is a recording: %m. Remove it, or name "
                          "another file with -o",
                          path, suffix);
    case SPROF_OCCUPANT_LIVE_RECORDING:
        return sprof_fail(error, IN_USE, path, suffix);
    case SPROF_OCCUPANT_RECORDING:
    case SPROF_OCCUPANT_PERF_DATA:
        if (!is_export)
            return true;
        return sprof_fail(error, "%s is a recording, and would be lost: name another file with -o",
                          path);
    case SPROF_OCCUPANT_OTHER_FILE:
    case SPROF_OCCUPANT_NOT_REGULAR:
        break;
    }
    return is_export || sprof_fail(error,
                                   "%s%s is not a recording, and would be lost: remove it, or name "
                                   "another file with -o",
                                   path, suffix);
}

static enum sprof_occupant occupant_at(const struct sprof_output *output, const char *suffix)
{
    struct stat status;
    return sprof_occupant_of(output->end.folder_fd, name_with(output, suffix).text,
                             output->end.is_descriptor ? 0 : AT_SYMLINK_NOFOLLOW, &status);
}

/* `*keeps_old` says whether what is there has to become PATH.old. */
static bool check_place(const struct sprof_output *output, bool *keeps_old,
                        struct sprof_error *error)
{
    enum sprof_occupant occupant = occupant_at(output, "");
    *keeps_old = occupant == SPROF_OCCUPANT_RECORDING || occupant == SPROF_OCCUPANT_PERF_DATA;
    if (!may_replace(output, "", occupant, error))
        return false;
    if (*keeps_old)
        return may_replace(output, OLD_SUFFIX, occupant_at(output, OLD_SUFFIX), error);
    /* A rename would get round the protection of a read-only file. */
    if (occupant == SPROF_OCCUPANT_OTHER_FILE &&
        faccessat(output->end.folder_fd, output->end.name, W_OK, AT_EACCESS) != 0)
        return sprof_fail(error, "cannot write %s: %m", output->path);
    return true;
}

static bool open_draft(struct sprof_output *output, struct sprof_error *error)
{
    const struct sprof_path_end *end = &output->end;
    if (output->kind != SPROF_OUTPUT_EXPORT &&
        !sprof_lock_name(end->folder_fd, end->name, &output->lock_fd))
        return sprof_fail(error, IN_USE, output->path, "");
    bool keeps_old;
    if (!check_place(output, &keeps_old, error))
        return false;
    struct sprof_user user;
    return sprof_draft_open(&output->file, end->folder_fd, sprof_sudo_user(&user) ? &user : NULL) ||
           sprof_output_cannot_create(output->path, error);
}

static bool is_open_as(int fd, const struct stat *named)
{
    struct stat held;
    return fstat(fd, &held) == 0 && held.st_dev == named->st_dev && held.st_ino == named->st_ino;
}

/* One of this process's is shared, since opening it anew would lose its position. */
static int open_descriptor(const struct sprof_path_end *end)
{
    int fd = (int)strtol(end->name, NULL, 10);
    struct stat named;
    if (fstatat(end->folder_fd, end->name, &named, 0) == 0 && is_open_as(fd, &named))
        return fcntl(fd, F_DUPFD_CLOEXEC, 0);
    return openat(end->folder_fd, end->name, O_WRONLY | O_APPEND | O_NOCTTY | O_CLOEXEC);
}

static int open_special_file(const struct sprof_path_end *end)
{
    int fd = openat(end->folder_fd, end->name, O_WRONLY | O_NOFOLLOW | O_NOCTTY | O_CLOEXEC);
    struct stat status;
    if (fd < 0 || (fstat(fd, &status) == 0 && !S_ISREG(status.st_mode)))
        return fd;
    /* A file has taken its place since. */
    close(fd);
    errno = EEXIST;
    return -1;
}

/* `fd` may be -1, with errno set. */
static bool take_stream(struct sprof_output *output, int fd, struct sprof_error *error)
{
    output->is_stream = true;
    output->file.fd = fd;
    if (fd < 0)
        return sprof_fail(error, "cannot write %s: %m", output->path);
    if (output->kind != SPROF_OUTPUT_EXPORT && isatty(fd))
        return sprof_fail(error, "will not write a recording to a terminal");
    return true;
}

bool sprof_output_open(struct sprof_output *output, const char *path, enum sprof_output_kind kind,
                       struct sprof_error *error)
{
    *output = (struct sprof_output){
        .kind = kind, .path = strdup(path), .end.folder_fd = -1, .file.fd = -1, .lock_fd = -1};
    if (!output->path)
        return sprof_out_of_memory(error);
    if (*path == '\0')
        return sprof_fail(error, "the output file's name is empty");
    if (strcmp(path, "-") == 0)
        return take_stream(output, fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0), error);
    if (!sprof_walk_path(&output->end, path, kind != SPROF_OUTPUT_ROTATED))
        return sprof_output_cannot_create(path, error);
    enum sprof_occupant occupant = occupant_at(output, "");
    if (output->end.is_descriptor) {
        /* What is added to a file loses nothing, but would damage a recording. */
        if (occupant == SPROF_OCCUPANT_RECORDING || occupant == SPROF_OCCUPANT_LIVE_RECORDING ||
            occupant == SPROF_OCCUPANT_PERF_DATA)
            return sprof_fail(error, "%s is open on a recording, which would be damaged", path);
        return take_stream(output, open_descriptor(&output->end), error);
    }
    if (occupant == SPROF_OCCUPANT_NOT_REGULAR && kind != SPROF_OUTPUT_ROTATED)
        return take_stream(output, open_special_file(&output->end), error);
    return open_draft(output, error);
}

bool sprof_output_write(struct sprof_output *output, const void *bytes, size_t size,
                        struct sprof_error *error)
{
    return sprof_write_all(output->file.fd, bytes, size) ||
           sprof_fail(error, "cannot write %s: %m", output->path);
}

bool sprof_output_publish(struct sprof_output *output, struct sprof_error *error)
{
    if (output->is_stream || output->published)
        return true;
    /* Again, since a file may have come meanwhile. */
    bool keeps_old;
    if (!check_place(output, &keeps_old, error))
        return false;
    struct name old_name = name_with(output, OLD_SUFFIX);
    if (!sprof_draft_publish(&output->file, output->end.name, keeps_old ? old_name.text : NULL))
        return sprof_output_cannot_create(output->path, error);
    if (output->kind != SPROF_OUTPUT_EXPORT)
        sprof_lock_file(output->file.fd);
    output->published = true;
    output->displaced_old = keeps_old;
    return true;
}

void sprof_output_withdraw(struct sprof_output *output)
{
    const struct sprof_path_end *end = &output->end;
    if (output->displaced_old)
        renameat(end->folder_fd, name_with(output, OLD_SUFFIX).text, end->folder_fd, end->name);
    else if (output->published)
        unlinkat(end->folder_fd, end->name, 0);
}

void sprof_output_close(struct sprof_output *output)
{
    if (output->path) {
        sprof_draft_close(&output->file);
        sprof_close_keeping_errno(output->lock_fd);
        sprof_close_keeping_errno(output->end.folder_fd);
        free(output->path);
    }
    *output = (struct sprof_output){0};
}

static bool is_at(const struct sprof_output *output, const char *suffix, const struct stat *file)
{
    struct stat found;
    return fstatat(output->end.folder_fd, name_with(output, suffix).text, &found,
                   AT_SYMLINK_NOFOLLOW) == 0 &&
           found.st_dev == file->st_dev && found.st_ino == file->st_ino;
}

static enum sprof_fate find_fate(const struct sprof_output *output, const struct stat *file)
{
    enum sprof_occupant occupant = occupant_at(output, "");
    if (occupant != SPROF_OCCUPANT_RECORDING && occupant != SPROF_OCCUPANT_PERF_DATA)
        return SPROF_FATE_UNTOUCHED;
    if (is_at(output, "", file))
        return SPROF_FATE_MOVED;
    return is_at(output, OLD_SUFFIX, file) ? SPROF_FATE_LOST : SPROF_FATE_UNTOUCHED;
}

enum sprof_fate sprof_output_fate_of(const char *path, const char *file)
{
    struct stat status;
    if (strcmp(path, "-") == 0 || stat(file, &status) != 0)
        return SPROF_FATE_UNTOUCHED;
    struct sprof_output output = {.end.folder_fd = -1};
    enum sprof_fate fate = sprof_walk_path(&output.end, path, true) ? find_fate(&output, &status)
                                                                    : SPROF_FATE_UNTOUCHED;
    sprof_close_keeping_errno(output.end.folder_fd);
    return fate;
}

bool sprof_output_is_standard(const char *path)
{
    struct stat named;
    return strcmp(path, "-") == 0 || (stat(path, &named) == 0 && !S_ISCHR(named.st_mode) &&
                                      is_open_as(STDOUT_FILENO, &named));
}
