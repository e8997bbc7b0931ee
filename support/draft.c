#include "support/draft.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/clock.h"
#include "support/file.h"

enum {
    PRIVATE_MODE = S_IRUSR | S_IWUSR
};

/* A name that lasts only while signals are held. */
struct brief_name {
    char text[sizeof(".sprof-ffffffff-ffffffffffffffff")];
};

static struct brief_name brief_name(void)
{
    struct brief_name name;
    (void)snprintf(name.text, sizeof(name.text), ".sprof-%x-%" PRIx64, (unsigned)gettid(),
                   sprof_clock_ns(CLOCK_REALTIME));
    return name;
}

static sigset_t hold_signals(void)
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    return before;
}

static int create(int folder_fd, const char *name)
{
    return openat(folder_fd, name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, PRIVATE_MODE);
}

static void remove_keeping_errno(int folder_fd, const char *name)
{
    int cause = errno;
    unlinkat(folder_fd, name, 0);
    errno = cause;
}

static int open_nameless(int folder_fd)
{
    int fd = openat(folder_fd, ".", O_RDWR | O_TMPFILE | O_CLOEXEC, PRIVATE_MODE);
    if (fd >= 0)
        return fd;
    struct brief_name name = brief_name();
    sigset_t signals = hold_signals();
    fd = create(folder_fd, name.text);
    if (fd >= 0)
        unlinkat(folder_fd, name.text, 0);
    pthread_sigmask(SIG_SETMASK, &signals, NULL);
    return fd;
}

bool sprof_draft_open(struct sprof_draft *draft, int folder_fd, const struct sprof_user *owner)
{
    *draft = (struct sprof_draft){open_nameless(folder_fd), folder_fd};
    if (draft->fd >= 0 && owner)
        (void)!fchown(draft->fd, owner->uid, owner->gid);
    return draft->fd >= 0;
}

/* A network file system may tell of a failed write only when a descriptor is closed. */
static bool is_written(int fd)
{
    int copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    return copy >= 0 && close(copy) == 0;
}

static bool link_as(const struct sprof_draft *draft, const char *name)
{
    char handle[sizeof("/proc/self/fd/2147483647")];
    (void)snprintf(handle, sizeof(handle), "/proc/self/fd/%d", draft->fd);
    return linkat(AT_FDCWD, handle, draft->folder_fd, name, AT_SYMLINK_FOLLOW) == 0;
}

static bool copy_file(int from, int to)
{
    struct stat status;
    if (fstat(from, &status) != 0)
        return false;
    for (off_t at = 0; at < status.st_size;) {
        errno = EIO;
        if (sendfile(to, from, &at, (size_t)(status.st_size - at)) <= 0)
            return false;
    }
    if (status.st_uid != geteuid())
        (void)!fchown(to, status.st_uid, status.st_gid);
    return is_written(to);
}

/* Only a file of O_TMPFILE can be linked. The copy of any other takes its place in the draft. */
static bool copy_as(struct sprof_draft *draft, const char *name)
{
    int copy = create(draft->folder_fd, name);
    if (copy < 0)
        return false;
    if (!copy_file(draft->fd, copy)) {
        sprof_close_keeping_errno(copy);
        remove_keeping_errno(draft->folder_fd, name);
        return false;
    }
    close(draft->fd);
    draft->fd = copy;
    return true;
}

static bool move_into_place(int folder, const char *from, const char *name, const char *old_name)
{
    if (old_name && renameat(folder, name, folder, old_name) != 0)
        return false;
    if (renameat(folder, from, folder, name) == 0)
        return true;
    int cause = errno;
    if (old_name)
        (void)renameat(folder, old_name, folder, name);
    errno = cause;
    return false;
}

static bool replace(struct sprof_draft *draft, const char *name, const char *old_name)
{
    struct brief_name staged = brief_name();
    if (!link_as(draft, staged.text) && !copy_as(draft, staged.text))
        return false;
    if (move_into_place(draft->folder_fd, staged.text, name, old_name))
        return true;
    remove_keeping_errno(draft->folder_fd, staged.text);
    return false;
}

bool sprof_draft_publish(struct sprof_draft *draft, const char *name, const char *old_name)
{
    if (!is_written(draft->fd))
        return false;
    if (link_as(draft, name))
        return true;
    sigset_t signals = hold_signals();
    bool replaced = replace(draft, name, old_name);
    pthread_sigmask(SIG_SETMASK, &signals, NULL);
    return replaced;
}

void sprof_draft_close(struct sprof_draft *draft)
{
    sprof_close_keeping_errno(draft->fd);
    draft->fd = -1;
}
