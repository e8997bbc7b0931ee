#include "support/path_walk.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "support/file.h"

enum {
    MAX_LINKS = 40,
    FOLDER_FLAGS = O_PATH | O_DIRECTORY | O_CLOEXEC
};

struct walk {
    struct sprof_path_end *end;
    char rest[PATH_MAX];
    int links;
    bool has_arrived;
};

static bool fail_with(int cause)
{
    errno = cause;
    return false;
}

/* Takes `fd`, which may be -1 with errno set. */
static bool move_to(struct walk *walk, int fd)
{
    sprof_close_keeping_errno(walk->end->folder_fd);
    walk->end->folder_fd = fd;
    return fd >= 0;
}

static bool put_in_front(struct walk *walk, const char *path)
{
    size_t length = strlen(path);
    size_t rest_size = strlen(walk->rest) + 1;
    if (length + rest_size > sizeof(walk->rest))
        return fail_with(ENAMETOOLONG);
    memmove(walk->rest + length, walk->rest, rest_size);
    memcpy(walk->rest, path, length);
    return *path != '/' || move_to(walk, open("/", FOLDER_FLAGS));
}

static bool take_name(struct walk *walk)
{
    const char *start = walk->rest + strspn(walk->rest, "/");
    size_t length = strcspn(start, "/");
    if (length == 0 || length > NAME_MAX)
        return fail_with(length == 0 ? EISDIR : ENAMETOOLONG);
    memcpy(walk->end->name, start, length);
    walk->end->name[length] = '\0';
    memmove(walk->rest, start + length, strlen(start + length) + 1);
    return true;
}

static bool is_trusted(int folder_fd, uid_t link_owner)
{
    struct stat status;
    if (link_owner == geteuid() || link_owner == 0)
        return true;
    /* In a user namespace, the system's links show another id than root's. */
    if (stat("/", &status) == 0 && link_owner == status.st_uid)
        return true;
    return geteuid() != 0 && fstat(folder_fd, &status) == 0 && !(status.st_mode & S_IWOTH);
}

static bool enter_by_link(struct walk *walk)
{
    return move_to(walk, openat(walk->end->folder_fd, walk->end->name, FOLDER_FLAGS));
}

static bool follow_foreign_link(struct walk *walk, uid_t owner)
{
    struct stat folder;
    if (*walk->rest != '\0' && enter_by_link(walk) && fstat(walk->end->folder_fd, &folder) == 0 &&
        folder.st_uid == owner)
        return true;
    return fail_with(SPROF_FOREIGN_LINK);
}

static bool follow_link(struct walk *walk, int link_fd, uid_t owner)
{
    if (++walk->links > MAX_LINKS)
        return fail_with(ELOOP);
    /* The text of these need not be a path. */
    struct statfs system;
    if (fstatfs(link_fd, &system) == 0 && system.f_type == PROC_SUPER_MAGIC) {
        walk->has_arrived = walk->end->is_descriptor = *walk->rest == '\0';
        return walk->has_arrived || enter_by_link(walk);
    }
    if (!is_trusted(walk->end->folder_fd, owner))
        return follow_foreign_link(walk, owner);
    char target[PATH_MAX] = "";
    return readlinkat(link_fd, "", target, sizeof(target) - 1) > 0 && put_in_front(walk, target);
}

static bool step(struct walk *walk, bool follows_last_link)
{
    const struct sprof_path_end *end = walk->end;
    bool is_last = *walk->rest == '\0';
    if (!is_last) {
        int folder_fd = openat(end->folder_fd, end->name, FOLDER_FLAGS | O_NOFOLLOW);
        if (folder_fd >= 0 || errno != ENOTDIR)
            return move_to(walk, folder_fd);
    }
    /* Pinned, so that the link which is judged is the one which is read. */
    int fd = openat(end->folder_fd, end->name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    struct stat status;
    bool is_link = fd >= 0 && fstat(fd, &status) == 0 && S_ISLNK(status.st_mode);
    bool ok;
    if (is_link && (!is_last || follows_last_link)) {
        ok = follow_link(walk, fd, status.st_uid);
    } else {
        walk->has_arrived = is_last;
        ok = is_last || fail_with(ENOTDIR);
    }
    sprof_close_keeping_errno(fd);
    return ok;
}

bool sprof_walk_path(struct sprof_path_end *end, const char *path, bool follows_last_link)
{
    *end = (struct sprof_path_end){.folder_fd = -1};
    struct walk walk = {.end = end};
    bool ok =
        (*path == '/' || move_to(&walk, open(".", FOLDER_FLAGS))) && put_in_front(&walk, path);
    while (ok && !walk.has_arrived)
        ok = take_name(&walk) && step(&walk, follows_last_link);
    return ok || move_to(&walk, -1);
}
