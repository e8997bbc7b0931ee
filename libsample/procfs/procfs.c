#include "procfs/procfs.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "support/clock.h"
#include "support/file.h"

enum {
    PATH_SIZE = 64,
    MAX_FILE_SIZE = 4 << 20,
    TASK_FLAG_EXITING = 4
};

/* The fields of /proc/PID/stat, numbered as in proc(5). */
enum {
    STAT_PARENT = 4,
    STAT_FLAGS = 9,
    STAT_USER = 14,
    STAT_KERNEL,
    STAT_CHILDREN_USER,
    STAT_CHILDREN_KERNEL,
    STAT_THREADS = 20,
    STAT_START_TIME = 22,
    STAT_END
};

/* The columns of a CPU's line in /proc/stat. */
enum {
    CPU_USER,
    CPU_NICE,
    CPU_SYSTEM,
    CPU_IRQ = 5,
    CPU_SOFT_IRQ,
    CPU_COLUMNS
};

static char *read_task_file(int32_t id, const char *name, size_t *size)
{
    char path[PATH_SIZE];
    if (id == SPROF_PROCFS_SELF)
        snprintf(path, sizeof(path), "/proc/self/%s", name);
    else
        snprintf(path, sizeof(path), "/proc/%d/%s", id, name);
    return sprof_read_file(path, MAX_FILE_SIZE, size);
}

char *sprof_procfs_read(int32_t id, const char *name)
{
    return read_task_file(id, name, NULL);
}

char *sprof_procfs_read_thread(int32_t tid, const char *name)
{
    char own_name[PATH_SIZE / 2];
    snprintf(own_name, sizeof(own_name), "task/%d/%s", tid, name);
    return sprof_procfs_read(tid, own_name);
}

int sprof_procfs_open_thread(int32_t pid, int32_t tid, const char *name)
{
    char path[PATH_SIZE];
    snprintf(path, sizeof(path), "/proc/%d/task/%d/%s", pid, tid, name);
    return open(path, O_RDONLY | O_CLOEXEC);
}

char *sprof_procfs_field(char *text, const char *key)
{
    char *found = text ? strstr(text, key) : NULL;
    return found ? found + strlen(key) : NULL;
}

int32_t sprof_procfs_process_of(int32_t tid)
{
    char *status = sprof_procfs_read(tid, "status");
    const char *field = sprof_procfs_field(status, "\nTgid:");
    long pid = field ? strtol(field, NULL, 10) : 0;
    free(status);
    return (int32_t)pid;
}

static bool list_ids(const char *path, sprof_id_list *ids)
{
    DIR *folder = opendir(path);
    if (!folder)
        return false;
    bool listed = true;
    for (const struct dirent *entry; listed && (entry = readdir(folder)) != NULL;) {
        long id = strtol(entry->d_name, NULL, 10);
        listed = id <= 0 || sprof_vec_push(ids, (int32_t)id);
    }
    closedir(folder);
    return listed;
}

bool sprof_procfs_threads(int32_t pid, sprof_id_list *tids)
{
    char path[PATH_SIZE];
    snprintf(path, sizeof(path), "/proc/%d/task", pid);
    return list_ids(path, tids);
}

bool sprof_procfs_processes(sprof_id_list *pids)
{
    return list_ids("/proc", pids);
}

static void take_numbers(char *text, uint64_t *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        numbers[i] = strtoull(text, &text, 10);
}

static uint64_t ticks_as_ns(uint64_t ticks)
{
    return ticks * (SPROF_NS_PER_S / (uint64_t)sysconf(_SC_CLK_TCK));
}

bool sprof_procfs_stat(int32_t id, bool is_thread, struct sprof_task_stat *state)
{
    char *stat = is_thread ? sprof_procfs_read_thread(id, "stat") : sprof_procfs_read(id, "stat");
    /* The task's name, in brackets, may hold anything. A letter for its state follows. */
    char *rest = stat ? strrchr(stat, ')') : NULL;
    bool found = rest && strlen(rest) > strlen(") R");
    if (found) {
        uint64_t fields[STAT_END];
        take_numbers(rest + strlen(") R"), &fields[STAT_PARENT], STAT_END - STAT_PARENT);
        char letter = rest[strlen(") ")];
        bool has_siblings = fields[STAT_THREADS] > 1;
        uint64_t children_user = is_thread ? 0 : fields[STAT_CHILDREN_USER];
        uint64_t children_kernel = is_thread ? 0 : fields[STAT_CHILDREN_KERNEL];
        *state = (struct sprof_task_stat){
            .parent = (int32_t)fields[STAT_PARENT],
            .is_running = letter == 'R',
            .letter = letter,
            .has_ended = (letter == 'Z' || letter == 'X') && (is_thread || !has_siblings),
            .is_exiting = fields[STAT_FLAGS] & TASK_FLAG_EXITING,
            .has_siblings = has_siblings,
            .own_user_ns = ticks_as_ns(fields[STAT_USER]),
            .own_kernel_ns = ticks_as_ns(fields[STAT_KERNEL]),
            .birth = fields[STAT_START_TIME],
            .use = {ticks_as_ns(fields[STAT_USER] + children_user),
                    ticks_as_ns(fields[STAT_KERNEL] + children_kernel),
                    ticks_as_ns(children_user + children_kernel)}};
    }
    free(stat);
    return found;
}

struct sprof_schedule_stat sprof_parse_schedule_stat(char *text)
{
    uint64_t fields[3];
    take_numbers(text, fields, SPROF_COUNT_OF(fields));
    return (struct sprof_schedule_stat){fields[0], fields[1], fields[2]};
}

bool sprof_procfs_schedule_stat(int32_t tid, struct sprof_schedule_stat *stat)
{
    char *text = sprof_procfs_read(tid, "schedstat");
    if (!text)
        return false;
    *stat = sprof_parse_schedule_stat(text);
    free(text);
    return true;
}

bool sprof_parse_blocked_call(const char *text, struct sprof_blocked_call *call)
{
    char *rest;
    *call = (struct sprof_blocked_call){.number = strtoll(text, &rest, 10)};
    if (rest == text)
        return false;
    for (size_t i = 0; call->number >= 0 && i < SPROF_COUNT_OF(call->arguments); i++)
        call->arguments[i] = strtoull(rest, &rest, 16);
    call->sp = strtoull(rest, &rest, 16);
    call->pc = strtoull(rest, &rest, 16);
    return true;
}

int sprof_open_pidfd(int32_t pid)
{
    return (int)syscall(SYS_pidfd_open, pid, 0);
}

bool sprof_procfs_is_forbidden(int32_t id)
{
    char path[PATH_SIZE];
    snprintf(path, sizeof(path), "/proc/%d/maps", id);
    int fd = sprof_open_regular(path);
    if (fd < 0)
        return errno == EACCES || errno == EPERM;
    close(fd);
    return false;
}

void sprof_procfs_busy_time(const sprof_cpu_list *cpus, struct sprof_cpu_use *uses)
{
    char *stat = sprof_read_file("/proc/stat", MAX_FILE_SIZE, NULL);
    for (size_t i = 0; i < cpus->count; i++) {
        char key[PATH_SIZE];
        snprintf(key, sizeof(key), "\ncpu%d ", cpus->items[i]);
        char *line = sprof_procfs_field(stat, key);
        if (!line)
            continue;
        uint64_t ticks[CPU_COLUMNS];
        take_numbers(line, ticks, CPU_COLUMNS);
        uses[i] = (struct sprof_cpu_use){
            .user_ns = ticks_as_ns(ticks[CPU_USER] + ticks[CPU_NICE]),
            .kernel_ns = ticks_as_ns(ticks[CPU_SYSTEM] + ticks[CPU_IRQ] + ticks[CPU_SOFT_IRQ])};
    }
    free(stat);
}

uint64_t sprof_procfs_runnable_tasks(void)
{
    /* Three averages come first, and a slash follows. */
    char *text = sprof_read_file("/proc/loadavg", MAX_FILE_SIZE, NULL);
    const char *slash = text ? strchr(text, '/') : NULL;
    const char *count = slash ? memrchr(text, ' ', (size_t)(slash - text)) : NULL;
    uint64_t runnable = count ? strtoull(count, NULL, 10) : 0;
    free(text);
    return runnable;
}

uint64_t sprof_procfs_last_id(int load_fd)
{
    char text[2 * PATH_SIZE] = "";
    const char *last = pread(load_fd, text, sizeof(text) - 1, 0) > 0 ? strrchr(text, ' ') : NULL;
    return last ? strtoull(last, NULL, 10) : 0;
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
