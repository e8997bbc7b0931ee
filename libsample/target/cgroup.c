#include "target/cgroup.h"

#include <fts.h>
#include <limits.h>
#include <linux/magic.h>
#include <mntent.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "support/file.h"

#define CONTROLLER "perf_event"

enum {
    MAX_FILE_SIZE = 16 << 20,
    NS_PER_US = 1000
};

struct hierarchy {
    char mount_point[PATH_MAX];
    bool is_version_1;
};

static bool find_hierarchy(struct hierarchy *hierarchy)
{
    *hierarchy = (struct hierarchy){0};
    FILE *mounts = setmntent("/proc/self/mounts", "re");
    if (!mounts)
        return false;
    struct mntent mount;
    char line[PATH_MAX];
    while (!hierarchy->is_version_1 && getmntent_r(mounts, &mount, line, sizeof(line))) {
        hierarchy->is_version_1 =
            strcmp(mount.mnt_type, "cgroup") == 0 && hasmntopt(&mount, CONTROLLER);
        if (hierarchy->is_version_1 ||
            (strcmp(mount.mnt_type, "cgroup2") == 0 && hierarchy->mount_point[0] == '\0'))
            snprintf(hierarchy->mount_point, sizeof(hierarchy->mount_point), "%s", mount.mnt_dir);
    }
    endmntent(mounts);
    return hierarchy->mount_point[0] != '\0';
}

static bool is_cgroup(const char *folder)
{
    struct statfs system;
    struct stat status;
    return statfs(folder, &system) == 0 &&
           (system.f_type == CGROUP2_SUPER_MAGIC || system.f_type == CGROUP_SUPER_MAGIC) &&
           stat(folder, &status) == 0 && S_ISDIR(status.st_mode);
}

static char *folder_in(const struct hierarchy *hierarchy, const char *path)
{
    char *folder;
    if (asprintf(&folder, "%s/%s", hierarchy->mount_point, path + (*path == '/')) < 0)
        return NULL;
    if (is_cgroup(folder))
        return folder;
    free(folder);
    return NULL;
}

char *sprof_cgroup_named(const char *name, struct sprof_error *error)
{
    struct hierarchy hierarchy;
    if (!find_hierarchy(&hierarchy)) {
        sprof_error_set(error, "cannot find the cgroup %s: no cgroup2 file system is mounted",
                        name);
        return NULL;
    }
    char *folder = is_cgroup(name) ? strdup(name) : folder_in(&hierarchy, name);
    if (!folder)
        sprof_error_set(error, "there is no cgroup %s under %s; /proc/PID/cgroup names a process's",
                        name, hierarchy.mount_point);
    return folder;
}

/* Each line is NUMBER:CONTROLLERS:PATH, with no controllers for version 2. The path that is
 * returned ends with a slash. */
static char *path_of_task(const struct hierarchy *hierarchy, int32_t id)
{
    char *text = sprof_procfs_read(id, "cgroup");
    char *path = NULL;
    for (char *rest = text, *line; !path && (line = strsep(&rest, "\n")) != NULL;) {
        strsep(&line, ":");
        const char *controllers = strsep(&line, ":");
        if (line && (hierarchy->is_version_1 ? !!strstr(controllers, CONTROLLER) : !*controllers) &&
            asprintf(&path, "%s/", line) < 0)
            path = NULL;
    }
    free(text);
    return path;
}

static void cut_to_common_ancestor(char *path, const char *other)
{
    size_t kept = 0;
    for (size_t i = 0; path[i] != '\0' && path[i] == other[i]; i++)
        if (path[i] == '/')
            kept = i + 1;
    path[kept] = '\0';
}

char *sprof_cgroup_around(const sprof_id_list *ids)
{
    struct hierarchy hierarchy;
    char *path = find_hierarchy(&hierarchy) ? path_of_task(&hierarchy, ids->items[0]) : NULL;
    if (!path)
        return NULL;
    for (size_t i = 1; i < ids->count; i++) {
        char *other = path_of_task(&hierarchy, ids->items[i]);
        cut_to_common_ancestor(path, other ? other : "");
        free(other);
    }
    /* A path leads upwards when it is outside sprof's cgroup namespace. */
    bool is_below_root = path[strspn(path, "/")] != '\0' && !strstr(path, "/../");
    char *folder = is_below_root ? folder_in(&hierarchy, path) : NULL;
    free(path);
    return folder;
}

static char *read_in(const char *folder, const char *name)
{
    char path[PATH_MAX];
    snprintf(path, sizeof(path), "%s/%s", folder, name);
    return sprof_read_file(path, MAX_FILE_SIZE, NULL);
}

static bool list_own_processes(const char *folder, sprof_id_list *pids)
{
    char *text = read_in(folder, "cgroup.procs");
    bool listed = true;
    for (char *rest = text; listed && rest;) {
        long pid = strtol(strsep(&rest, "\n"), NULL, 10);
        listed = pid <= 0 || sprof_vec_push(pids, (int32_t)pid);
    }
    free(text);
    return listed;
}

bool sprof_cgroup_processes(char *folder, sprof_id_list *pids)
{
    char *const roots[] = {folder, NULL};
    FTS *tree = fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR | FTS_NOSTAT, NULL);
    if (!tree)
        return false;
    bool listed = true;
    for (const FTSENT *entry; listed && (entry = fts_read(tree)) != NULL;)
        listed = entry->fts_info != FTS_D || list_own_processes(entry->fts_path, pids);
    fts_close(tree);
    return listed;
}

bool sprof_cgroup_cpu_use(const char *folder, struct sprof_cpu_use *use)
{
    char *stat = read_in(folder, "cpu.stat");
    char *user = sprof_procfs_field(stat, "\nuser_usec");
    char *kernel = sprof_procfs_field(stat, "\nsystem_usec");
    bool found = user && kernel;
    if (found)
        *use = (struct sprof_cpu_use){.user_ns = strtoull(user, NULL, 10) * NS_PER_US,
                                      .kernel_ns = strtoull(kernel, NULL, 10) * NS_PER_US};
    free(stat);
    return found;
}
