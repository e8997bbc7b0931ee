#include "capture/procfs.h"

#include <dirent.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "support/clock.h"
#include "support/file.h"

enum {
    PATH_SIZE = 64,
    MAX_FILE_SIZE = 1 << 20,
    FIELDS_FROM_NAME_TO_UTIME = 12
};

static char *read_task_file(int32_t id, const char *name, size_t *size)
{
    char path[PATH_SIZE];
    snprintf(path, sizeof(path), "/proc/%d/%s", id, name);
    return sprof_read_file(path, MAX_FILE_SIZE, size);
}

int32_t sprof_procfs_process_of(int32_t tid)
{
    static const char key[] = "\nTgid:";
    char *status = read_task_file(tid, "status", NULL);
    const char *line = status ? strstr(status, key) : NULL;
    long pid = line ? strtol(line + strlen(key), NULL, 10) : 0;
    free(status);
    return (int32_t)pid;
}

bool sprof_procfs_threads(int32_t pid, sprof_id_list *tids)
{
    char path[PATH_SIZE];
    snprintf(path, sizeof(path), "/proc/%d/task", pid);
    DIR *folder = opendir(path);
    if (!folder)
        return false;
    bool listed = true;
    for (const struct dirent *entry; listed && (entry = readdir(folder)) != NULL;) {
        long tid = strtol(entry->d_name, NULL, 10);
        listed = tid <= 0 || sprof_vec_push(tids, (int32_t)tid);
    }
    closedir(folder);
    return listed;
}

static uint64_t take_ticks_as_ns(char **field)
{
    return strtoull(*field, field, 10) * (SPROF_NS_PER_S / (uint64_t)sysconf(_SC_CLK_TCK));
}

bool sprof_procfs_cpu_use(int32_t id, bool is_thread, struct sprof_cpu_use *use)
{
    char name[PATH_SIZE / 2] = "stat";
    if (is_thread)
        snprintf(name, sizeof(name), "task/%d/stat", id);
    char *stat = read_task_file(id, name, NULL);
    /* The task's name, in brackets, may hold anything. */
    char *field = stat ? strrchr(stat, ')') : NULL;
    for (int i = 0; field && i < FIELDS_FROM_NAME_TO_UTIME; i++)
        field = strchr(field + 1, ' ');
    bool found = field != NULL;
    if (found) {
        use->user_ns = take_ticks_as_ns(&field);
        use->kernel_ns = take_ticks_as_ns(&field);
    }
    if (found && !is_thread) {
        use->user_ns += take_ticks_as_ns(&field);
        use->kernel_ns += take_ticks_as_ns(&field);
    }
    free(stat);
    return found;
}

char *sprof_procfs_command(int32_t pid)
{
    size_t size;
    char *command = read_task_file(pid, "cmdline", &size);
    if (!command)
        return NULL;
    while (size > 0 && command[size - 1] == '\0')
        size--;
    for (size_t i = 0; i < size; i++)
        if (command[i] == '\0')
            command[i] = ' ';
    return command;
}
