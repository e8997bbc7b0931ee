#include "record/series.h"

#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "sprof/output.h"
#include "store/occupant.h"
#include "support/file.h"
#include "support/lock.h"
#include "support/vec.h"

#define SUFFIX_SHAPE ".00000000T000000.000Z"

enum {
    MS_PER_S = 1000
};

struct member {
    char suffix[sizeof(SUFFIX_SHAPE)];
    uint64_t size;
};

typedef SPROF_VEC(struct member) member_list;

char *sprof_series_path(const char *output, uint64_t stamp_ms)
{
    time_t seconds = (time_t)(stamp_ms / MS_PER_S);
    struct tm utc;
    char date[sizeof(SUFFIX_SHAPE)] = "";
    if (gmtime_r(&seconds, &utc))
        strftime(date, sizeof(date), "%Y%m%dT%H%M%S", &utc);
    char *path;
    int length = asprintf(&path, "%s.%s.%03uZ", output, date, (unsigned)(stamp_ms % MS_PER_S));
    return length < 0 ? NULL : path;
}

static bool is_stamp(const char *suffix)
{
    for (const char *shape = SUFFIX_SHAPE; *shape; shape++, suffix++)
        if (*shape == '0' ? !isdigit((unsigned char)*suffix) : *suffix != *shape)
            return false;
    return *suffix == '\0';
}

static bool is_own_recording(int folder, const char *name, struct stat *status)
{
    struct sprof_user user;
    if (sprof_occupant_of(folder, name, AT_SYMLINK_NOFOLLOW, status) != SPROF_OCCUPANT_RECORDING)
        return false;
    return status->st_uid == geteuid() || (sprof_sudo_user(&user) && status->st_uid == user.uid);
}

static bool list_members(DIR *folder, const char *stem, member_list *members)
{
    size_t stem_size = strlen(stem);
    for (const struct dirent *entry; (entry = readdir(folder)) != NULL;) {
        struct stat status;
        if (strncmp(entry->d_name, stem, stem_size) != 0 || !is_stamp(entry->d_name + stem_size) ||
            !is_own_recording(dirfd(folder), entry->d_name, &status))
            continue;
        struct member member = {.size = (uint64_t)status.st_size};
        memcpy(member.suffix, entry->d_name + stem_size, sizeof(member.suffix));
        if (!sprof_vec_push(members, member))
            return false;
    }
    return true;
}

static int newest_first(const void *left, const void *right)
{
    return strcmp(((const struct member *)right)->suffix, ((const struct member *)left)->suffix);
}

static void delete_member(int folder, const char *stem, const struct member *member)
{
    char name[NAME_MAX + 1];
    snprintf(name, sizeof(name), "%s%s", stem, member->suffix);
    unlinkat(folder, name, 0);
}

static DIR *open_folder(const char *output)
{
    struct sprof_path_end end;
    if (!sprof_walk_path(&end, output, false))
        return NULL;
    DIR *folder = sprof_list_folder(end.folder_fd);
    close(end.folder_fd);
    return folder;
}

bool sprof_series_lock(const char *output, int *lock_fd, struct sprof_error *error)
{
    struct sprof_path_end end;
    if (!sprof_walk_path(&end, output, false))
        return sprof_output_cannot_create(output, error);
    char pattern[sizeof(end.name) + sizeof(SUFFIX_SHAPE)];
    snprintf(pattern, sizeof(pattern), "%s" SUFFIX_SHAPE, end.name);
    bool is_locked = sprof_lock_name(end.folder_fd, pattern, lock_fd);
    close(end.folder_fd);
    return is_locked ||
           sprof_fail(error,
                      "another sprof is writing %s.*Z: stop it, or give another name with -o",
                      output);
}

void sprof_series_prune(const struct sprof_record_options *options, const char *spared,
                        uint32_t needed)
{
    if (options->keep_count == 0 && options->keep_bytes == 0)
        return;
    const char *stem = basename(options->output);
    DIR *folder = open_folder(options->output);
    if (!folder)
        return;
    member_list members = {0};
    if (!list_members(folder, stem, &members))
        members.count = 0;
    sprof_vec_sort(&members, newest_first);

    /* It counts first, since after the clock was set back it is not the newest by name. */
    struct stat status;
    uint64_t count = needed > 0 && lstat(spared, &status) == 0;
    uint64_t bytes = count > 0 ? (uint64_t)status.st_size : 0;
    for (size_t i = 0; i < members.count; i++) {
        if (strcmp(members.items[i].suffix, spared + strlen(options->output)) == 0)
            continue;
        count++;
        bytes += members.items[i].size;
        if (count <= SPROF_MAX(needed, 1))
            continue;
        if ((options->keep_count > 0 && count > options->keep_count) ||
            (options->keep_bytes > 0 && bytes > options->keep_bytes))
            delete_member(dirfd(folder), stem, &members.items[i]);
    }
    sprof_vec_free(&members);
    closedir(folder);
}
