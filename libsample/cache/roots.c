#include "cache/roots.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

struct proc_path {
    char text[sizeof("/proc/-2147483648/ns/mnt")];
};

static struct proc_path proc_path(int32_t pid, const char *name)
{
    struct proc_path path;
    (void)snprintf(path.text, sizeof(path.text), "/proc/%d/%s", pid, name);
    return path;
}

static bool is_at(int fd, const char *path)
{
    struct stat held;
    struct stat named;
    return fstat(fd, &held) == 0 && stat(path, &named) == 0 && held.st_dev == named.st_dev &&
           held.st_ino == named.st_ino;
}

static bool is_root_of(const struct sprof_root_folder *root, int32_t pid)
{
    return is_at(root->namespace_fd, proc_path(pid, "ns/mnt").text) &&
           is_at(root->folder_fd, proc_path(pid, "root").text);
}

static bool is_running(int32_t pid)
{
    return access(proc_path(pid, "root").text, F_OK) == 0;
}

static void let_go(struct sprof_root_folder *root)
{
    if (root->pid != 0 && root->folder_fd >= 0)
        close(root->folder_fd);
    if (root->pid != 0 && root->namespace_fd >= 0)
        close(root->namespace_fd);
    *root = (struct sprof_root_folder){0};
}

static bool hold(struct sprof_root_folder *root, int32_t pid)
{
    *root = (struct sprof_root_folder){
        .pid = pid,
        .namespace_fd = open(proc_path(pid, "ns/mnt").text, O_RDONLY | O_CLOEXEC),
        .folder_fd = open(proc_path(pid, "root").text, O_PATH | O_DIRECTORY | O_CLOEXEC)};
    (void)snprintf(root->path, sizeof(root->path), "/proc/self/fd/%d", root->folder_fd);
    if (root->namespace_fd >= 0 && root->folder_fd >= 0 &&
        !(is_at(root->namespace_fd, "/proc/self/ns/mnt") && is_at(root->folder_fd, "/")))
        return true;
    let_go(root);
    return false;
}

static struct sprof_root_folder *find_or_hold(struct sprof_root_folders *roots, int32_t pid)
{
    bool running = is_running(pid);
    struct sprof_root_folder *spare = NULL;
    for (struct sprof_root_folder *root = roots->all; root < roots->all + SPROF_MAX_ROOTS; root++) {
        if (root->pid != 0 && (running ? is_root_of(root, pid) : root->pid == pid))
            return root;
        if (root->users == 0 && (!spare || spare->pid != 0))
            spare = root;
    }
    if (!spare || !running)
        return NULL;
    let_go(spare);
    return hold(spare, pid) ? spare : NULL;
}

struct sprof_root_folder *sprof_root_folders_use(struct sprof_root_folders *roots, int32_t pid)
{
    struct sprof_root_folder *root = pid > 0 ? find_or_hold(roots, pid) : NULL;
    if (root) {
        root->pid = pid;
        root->has_ended = false;
        root->users++;
    }
    return root;
}

void sprof_root_folders_sweep(struct sprof_root_folders *roots)
{
    for (struct sprof_root_folder *root = roots->all; root < roots->all + SPROF_MAX_ROOTS; root++) {
        if (root->has_ended && root->users == 0)
            let_go(root);
        else if (root->pid != 0)
            root->has_ended = !is_running(root->pid);
    }
}

void sprof_root_folders_clear(struct sprof_root_folders *roots)
{
    for (int i = 0; i < SPROF_MAX_ROOTS; i++)
        let_go(&roots->all[i]);
}
