#include "support/cache.h"

#include <dirent.h>
#include <fcntl.h>
#include <libgen.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/elf_file.h"
#include "support/file.h"

enum {
    FOLDER_FLAGS = O_RDONLY | O_DIRECTORY | O_CLOEXEC,
    PASSWD_ENTRY_SIZE = 16 << 10
};

/* The way down to a cache. Each step is checked on an open folder, which cannot be swapped. */
struct descent {
    const struct sprof_user *sudo_user; /* NULL: the cache is this user's */
    bool create;
    int fd; /* -1 once a step has failed */
    char path[PATH_MAX];
};

static bool belongs_to(int fd, uid_t uid, mode_t forbidden)
{
    struct stat status;
    return fstat(fd, &status) == 0 && status.st_uid == uid && (status.st_mode & forbidden) == 0;
}

/* Takes `fd`, which may be -1. */
static bool move_to(struct descent *descent, int fd, mode_t forbidden)
{
    sprof_close_keeping_errno(descent->fd);
    descent->fd = fd;
    if (fd >= 0 &&
        !belongs_to(fd, descent->sudo_user ? descent->sudo_user->uid : geteuid(), forbidden)) {
        close(fd);
        descent->fd = -1;
    }
    return descent->fd >= 0;
}

static bool start_at(struct descent *descent, const char *path)
{
    return path && snprintf(descent->path, PATH_MAX, "%s", path) < PATH_MAX &&
           move_to(descent, open(path, O_PATH | O_DIRECTORY | O_CLOEXEC), 0);
}

/* The user may have put another of root's folders in the new one's place, so it must be empty. */
static void hand_over(int parent_fd, const char *name, const struct sprof_user *user)
{
    int fd = openat(parent_fd, name, FOLDER_FLAGS | O_NOFOLLOW);
    DIR *folder = fd >= 0 && belongs_to(fd, geteuid(), 0) ? fdopendir(fd) : NULL;
    if (!folder) {
        sprof_close_keeping_errno(fd);
        return;
    }
    bool is_empty = true;
    for (const struct dirent *entry; is_empty && (entry = readdir(folder));)
        is_empty = strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0;
    if (is_empty)
        (void)!fchown(fd, user->uid, user->gid);
    closedir(folder);
}

static void enter(struct descent *descent, const char *name, mode_t forbidden)
{
    if (descent->fd < 0)
        return;
    if (descent->create)
        mkdirat(descent->fd, name, S_IRWXU);
    if (descent->create && descent->sudo_user)
        hand_over(descent->fd, name, descent->sudo_user);
    size_t length = strlen(descent->path);
    (void)snprintf(descent->path + length, PATH_MAX - length, "/%s", name);
    move_to(descent, openat(descent->fd, name, FOLDER_FLAGS), forbidden);
}

static void enter_named_base(struct descent *descent, const char *base)
{
    char copy[PATH_MAX];
    char other_copy[PATH_MAX];
    if (start_at(descent, base) || !descent->create ||
        snprintf(copy, sizeof(copy), "%s", base) >= PATH_MAX)
        return;
    memcpy(other_copy, copy, sizeof(copy));
    struct sprof_user user;
    if (start_at(descent, dirname(copy))) {
        enter(descent, basename(other_copy), 0);
    } else if (!sprof_sudo_user(&user)) {
        /* The parent may be public, as /tmp is. Under sudo it may be the user's home. */
        mkdir(base, S_IRWXU);
        start_at(descent, base);
    }
}

/* sudo usually sets HOME to root's. */
static void enter_default_base(struct descent *descent)
{
    struct passwd entry;
    struct passwd *found = NULL;
    char texts[PASSWD_ENTRY_SIZE];
    if (!start_at(descent, getenv("HOME")) && descent->sudo_user &&
        getpwuid_r(descent->sudo_user->uid, &entry, texts, sizeof(texts), &found) == 0 && found)
        start_at(descent, found->pw_dir);
    enter(descent, ".cache", 0);
}

static void enter_cache(struct descent *descent, const struct sprof_user *sudo_user, bool create)
{
    *descent = (struct descent){.sudo_user = sudo_user, .create = create, .fd = -1};
    const char *base = getenv("XDG_CACHE_HOME");
    if (base && *base == '/')
        enter_named_base(descent, base);
    else
        enter_default_base(descent);
    enter(descent, "sprof", S_IRWXG | S_IRWXO);
}

int sprof_cache_open(bool create)
{
    struct descent descent;
    enter_cache(&descent, NULL, create);
    return descent.fd;
}

int sprof_cache_open_files(const struct sprof_user *sudo_user)
{
    struct descent descent;
    enter_cache(&descent, sudo_user, true);
    enter(&descent, "files", 0);
    return descent.fd;
}

bool sprof_cached_name(char name[NAME_MAX + 1], enum sprof_cached_kind kind, const void *key,
                       size_t key_size)
{
    /* Older perf pads short build ids with zeros. */
    while (key_size > 0 && ((const uint8_t *)key)[key_size - 1] == 0)
        key_size--;
    return key_size > 0 && snprintf(name, NAME_MAX + 1, "%s%s", sprof_hex_of(key, key_size).text,
                                    kind == SPROF_CACHED_DEBUG_FILE ? ".debug" : "") <= NAME_MAX;
}

static bool find_copy(char path[PATH_MAX], const struct sprof_user *sudo_user, const char *name)
{
    struct descent descent;
    enter_cache(&descent, sudo_user, false);
    enter(&descent, "files", 0);
    if (descent.fd < 0)
        return false;
    struct stat status;
    bool is_there =
        fstatat(descent.fd, name, &status, AT_SYMLINK_NOFOLLOW) == 0 && S_ISREG(status.st_mode);
    close(descent.fd);
    return is_there && snprintf(path, PATH_MAX, "%s/%s", descent.path, name) < PATH_MAX;
}

bool sprof_cached_path(char path[PATH_MAX], enum sprof_cached_kind kind, const void *key,
                       size_t key_size)
{
    char name[NAME_MAX + 1];
    struct sprof_user user;
    if (!sprof_cached_name(name, kind, key, key_size))
        return false;
    return find_copy(path, NULL, name) || (sprof_sudo_user(&user) && find_copy(path, &user, name));
}

void sprof_cache_mark_used(int folder_fd, const char *path)
{
    utimensat(folder_fd, path, NULL, AT_SYMLINK_NOFOLLOW);
}
