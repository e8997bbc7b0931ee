#include "event/system.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "event/rehearsal.h"
#include "support/buffer.h"
#include "support/file.h"

enum {
    MAX_TEXT_SIZE = 1 << 16,
    MAX_CPU = 1 << 16
};

static int open_member(void *context, const struct perf_event_attr *attr, int32_t tid, int cpu,
                       int leader_fd)
{
    (void)context;
    /* The kernel writes to an attr whose size it refuses. */
    struct perf_event_attr copy = *attr;
    long fd = syscall(SYS_perf_event_open, &copy, tid, cpu, leader_fd, PERF_FLAG_FD_CLOEXEC);
    return fd < 0 ? -errno : (int)fd;
}

static int open_event(void *context, const struct perf_event_attr *attr, int32_t tid, int cpu)
{
    return open_member(context, attr, tid, cpu, SPROF_NO_LEADER);
}

static void close_event(void *context, int fd)
{
    (void)context;
    close(fd);
}

static char *read_text(void *context, const char *path)
{
    (void)context;
    return sprof_read_file(path, MAX_TEXT_SIZE, NULL);
}

static char *list_folder(void *context, const char *path)
{
    (void)context;
    struct dirent **entries;
    int count = scandir(path, &entries, NULL, alphasort);
    if (count < 0)
        return NULL;
    struct sprof_buffer names = {0};
    for (int i = 0; i < count; i++) {
        if (entries[i]->d_name[0] != '.') {
            sprof_buffer_bytes(&names, entries[i]->d_name, strlen(entries[i]->d_name));
            sprof_buffer_bytes(&names, "\n", 1);
        }
        free(entries[i]);
    }
    free((void *)entries);
    sprof_buffer_string(&names, "");
    if (names.failed)
        sprof_buffer_free(&names);
    return (char *)names.bytes.items;
}

const struct sprof_system sprof_this_system = {
    NULL, open_event, close_event, read_text, list_folder, sprof_rehearse_here, open_member};

long sprof_system_number(const struct sprof_system *system, const char *path, long otherwise)
{
    char *text = system->read_text(system->context, path);
    if (!text)
        return otherwise;
    char *end;
    long number = strtol(text, &end, 10);
    if (end == text)
        number = otherwise;
    free(text);
    return number;
}

/* Such as "0-2,5". */
static bool parse_cpu_list(char *text, sprof_cpu_list *cpus)
{
    for (; isdigit((unsigned char)*text); text += *text == ',') {
        long first = strtol(text, &text, 10);
        long last = *text == '-' ? strtol(text + 1, &text, 10) : first;
        if (last < first || last > MAX_CPU)
            return false;
        for (long cpu = first; cpu <= last; cpu++)
            if (!sprof_vec_push(cpus, (int)cpu))
                return false;
    }
    return cpus->count > 0 && (*text == '\n' || *text == '\0');
}

bool sprof_system_cpus(const struct sprof_system *system, const char *path, sprof_cpu_list *cpus)
{
    char *text = system->read_text(system->context, path);
    bool parsed = text && parse_cpu_list(text, cpus);
    free(text);
    return parsed;
}

int sprof_system_try(const struct sprof_system *system, struct perf_event_attr attr, int cpu)
{
    attr.disabled = 1;
    int fd = system->open_event(system->context, &attr, SPROF_THIS_THREAD, cpu);
    if (fd < 0)
        return -fd;
    system->close_event(system->context, fd);
    return 0;
}
