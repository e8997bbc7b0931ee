#include "host/scan.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/sysmacros.h>

#include "support/file.h"

enum {
    MAPS_SIZE_LIMIT = 256 << 20,
    PROC_PATH_SIZE = 64,
    PERMISSIONS_SIZE = sizeof("r-xp") - 1
};

static char *read_task_file(int32_t pid, int32_t tid, const char *name, size_t limit)
{
    char path[PROC_PATH_SIZE];
    snprintf(path, sizeof(path), "/proc/%d/task/%d/%s", pid, tid, name);
    return sprof_read_file(path, limit, NULL);
}

static uint64_t next_number(char **text, int base)
{
    uint64_t number = strtoull(*text, text, base);
    *text += **text != '\0';
    return number;
}

/* The kernel escapes only newlines in these paths. */
static void unescape_newlines(char *path)
{
    static const char escape[] = "\\012";
    for (char *at = path; (at = strstr(at, escape)) != NULL; at++) {
        const char *rest = at + strlen(escape);
        *at = '\n';
        memmove(at + 1, rest, strlen(rest) + 1);
    }
}

/* START-END PERMISSIONS OFFSET MAJOR:MINOR INODE PATH */
static bool parse_executable_mapping(char *line, struct sprof_raw_mapping *mapping)
{
    *mapping = (struct sprof_raw_mapping){.start = next_number(&line, 16), .executable = true};
    mapping->length = next_number(&line, 16) - mapping->start;
    if (strnlen(line, PERMISSIONS_SIZE) < PERMISSIONS_SIZE || line[2] != 'x')
        return false;
    line += PERMISSIONS_SIZE;
    mapping->file_offset = next_number(&line, 16);
    unsigned major = (unsigned)next_number(&line, 16);
    mapping->device = makedev(major, (unsigned)next_number(&line, 16));
    mapping->inode = next_number(&line, 10);
    line += strspn(line, " ");
    unescape_newlines(line);
    mapping->path = line;
    return true;
}

/* A main thread that has exited shows no mappings, which leaves `*found` false. */
static bool scan_mappings(struct sprof_tasks *tasks, int32_t pid, int32_t tid, bool *found)
{
    char *text = read_task_file(pid, tid, "maps", MAPS_SIZE_LIMIT);
    if (!text)
        return errno != ENOMEM;
    *found = *text != '\0';
    bool applied = true;
    struct sprof_record record = {.type = PERF_RECORD_MMAP, .pid = pid, .tid = tid};
    for (char *rest = text; applied && rest;)
        if (parse_executable_mapping(strsep(&rest, "\n"), &record.mapping))
            applied = sprof_tasks_apply(tasks, &record);
    free(text);
    return applied;
}

static bool scan_name(struct sprof_tasks *tasks, int32_t pid, int32_t tid)
{
    char *name = read_task_file(pid, tid, "comm", SPROF_TASK_NAME_SIZE);
    if (!name)
        return errno != ENOMEM;
    char *newline = strrchr(name, '\n');
    if (newline)
        *newline = '\0';
    struct sprof_record record = {.type = PERF_RECORD_COMM, .pid = pid, .tid = tid, .comm = name};
    bool applied = sprof_tasks_apply(tasks, &record);
    free(name);
    return applied;
}

bool sprof_scan_process(struct sprof_tasks *tasks, int32_t pid)
{
    char path[PROC_PATH_SIZE];
    snprintf(path, sizeof(path), "/proc/%d/task", pid);
    DIR *threads = opendir(path);
    if (!threads)
        return errno != ENOMEM;
    bool applied = true;
    bool has_mappings = false;
    for (const struct dirent *entry; applied && (entry = readdir(threads)) != NULL;) {
        int32_t tid = (int32_t)strtol(entry->d_name, NULL, 10);
        if (tid > 0)
            applied = scan_name(tasks, pid, tid) &&
                      (has_mappings || scan_mappings(tasks, pid, tid, &has_mappings));
    }
    closedir(threads);
    return applied;
}
