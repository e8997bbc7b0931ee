#include "jit/origin.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "support/clock.h"
#include "support/file.h"

/* Start times and file times both come from coarse clocks. */
#define CLOCK_SLACK_NS (50 * SPROF_NS_PER_MS)

enum {
    PATH_SIZE = 64,
    STATUS_SIZE_LIMIT = 1 << 20,
    FIELDS_FROM_NAME_TO_START = 20
};

struct sprof_jit_origin sprof_jit_origin_assumed(int32_t pid, const char *root,
                                                 uint64_t started_wall_ns)
{
    struct sprof_jit_origin origin = {.own_pid = pid,
                                      .owner = geteuid(),
                                      .started_wall_ns = started_wall_ns,
                                      .root_fd = open(root, O_PATH | O_DIRECTORY | O_CLOEXEC)};
    struct open_how how = {.flags = O_PATH | O_DIRECTORY | O_CLOEXEC,
                           .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS};
    origin.tmp_fd = (int)syscall(SYS_openat2, origin.root_fd, "/tmp", &how, sizeof(how));
    return origin;
}

static char *read_proc_file(int32_t pid, const char *name)
{
    char path[PATH_SIZE];
    snprintf(path, sizeof(path), "/proc/%d/%s", pid, name);
    return sprof_read_file(path, STATUS_SIZE_LIMIT, NULL);
}

/* The last of Uid owns new files, and the last of NSpid is the innermost namespace's. */
static unsigned long last_number(const char *status, const char *key, unsigned long otherwise)
{
    const char *line = strstr(status, key);
    const char *tab = line ? memrchr(line, '\t', strcspn(line + 1, "\n") + 1) : NULL;
    return tab ? strtoul(tab, NULL, 10) : otherwise;
}

static uint64_t start_on_wall_clock(const char *stat)
{
    const char *field = strrchr(stat, ')');
    for (int i = 0; field && i < FIELDS_FROM_NAME_TO_START; i++)
        field = strchr(field + 1, ' ');
    uint64_t ticks = field ? strtoull(field, NULL, 10) : 0;
    return sprof_clock_ns(CLOCK_REALTIME) - sprof_clock_ns(CLOCK_BOOTTIME) +
           ticks * (SPROF_NS_PER_S / (uint64_t)sysconf(_SC_CLK_TCK));
}

bool sprof_jit_origin_of(int32_t pid, struct sprof_jit_origin *origin)
{
    char root[PATH_SIZE];
    snprintf(root, sizeof(root), "/proc/%d/root", pid);
    char *status = read_proc_file(pid, "status");
    char *stat = read_proc_file(pid, "stat");
    bool found = status && stat;
    if (found) {
        int32_t own_pid = (int32_t)last_number(status, "\nNSpid:", (unsigned long)pid);
        /* A zombie has no root, and only its owner may see a process's. Unless it had a
         * namespace of its own, ours will do. */
        bool borrows_root = own_pid == pid && access(root, F_OK) != 0;
        *origin =
            sprof_jit_origin_assumed(own_pid, borrows_root ? "/" : root, start_on_wall_clock(stat));
        origin->owner = (uid_t)last_number(status, "\nUid:", origin->owner);
    }
    free(status);
    free(stat);
    return found;
}

bool sprof_jit_is_zombie(int32_t pid)
{
    char *status = read_proc_file(pid, "status");
    bool is_zombie =
        status && strstr(status, "\nState:\tZ") && last_number(status, "\nThreads:", 1) == 1;
    free(status);
    return is_zombie;
}

void sprof_jit_origin_close(struct sprof_jit_origin *origin)
{
    if (origin->root_fd >= 0)
        close(origin->root_fd);
    if (origin->tmp_fd >= 0)
        close(origin->tmp_fd);
}

static int open_below(int folder_fd, const char *path)
{
    char folder[PATH_SIZE];
    snprintf(folder, sizeof(folder), "/proc/self/fd/%d", folder_fd);
    return sprof_open_in_root(folder, path);
}

int sprof_jit_open_file(const struct sprof_jit_origin *origin, const char *path)
{
    return open_below(origin->root_fd, path);
}

static int open_own_file(const struct sprof_jit_origin *origin, int folder_fd, const char *path)
{
    int fd = open_below(folder_fd, path);
    struct stat status;
    if (fd < 0)
        return -1;
    bool is_own = fstat(fd, &status) == 0 && status.st_uid == origin->owner;
    if (is_own && sprof_timespec_ns(status.st_mtim) + CLOCK_SLACK_NS >= origin->started_wall_ns)
        return fd;
    close(fd);
    errno = is_own ? ESTALE : EPERM;
    return -1;
}

int sprof_jit_open_map(const struct sprof_jit_origin *origin)
{
    char name[PATH_SIZE];
    snprintf(name, sizeof(name), "perf-%d.map", origin->own_pid);
    return open_own_file(origin, origin->tmp_fd, name);
}

int sprof_jit_open_dump(const struct sprof_jit_origin *origin, const char *path)
{
    return open_own_file(origin, origin->root_fd, path);
}

bool sprof_jit_is_dump_path(const struct sprof_jit_origin *origin, const char *path)
{
    char name[PATH_SIZE];
    snprintf(name, sizeof(name), "/jit-%d.dump", origin->own_pid);
    const char *last = strrchr(path, '/');
    return last && strcmp(last, name) == 0;
}
