#include "host/scan.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "host/errand.h"
#include "host/maps.h"
#include "process/data_map.h"
#include "process/mapped_file.h"
#include "support/file.h"

enum {
    PROC_PATH_SIZE = 64
};

struct maps_errand {
    int32_t tid;
    char *text;
    int cause; /* of there being no text */
};

static void read_maps(void *state)
{
    struct maps_errand *errand = state;
    errand->text = sprof_maps_read(errand->tid);
    errand->cause = errno;
}

static void free_maps(void *state)
{
    free(((struct maps_errand *)state)->text);
    free(state);
}

/* Code that maps no file may be the moved text of the nearest file on either side. */
struct walk {
    struct sprof_tasks *tasks;
    struct sprof_record file; /* the last that could be a segment */
};

static bool note_gap(const struct walk *walk, const struct sprof_record *next)
{
    uint64_t start = walk->file.mapping.start + walk->file.mapping.length;
    uint64_t end = next ? next->mapping.start : (uint64_t)INT64_MAX;
    return (!walk->file.mapping.path ||
            sprof_tasks_note_neighbour(walk->tasks, &walk->file, start, end)) &&
           (!next || sprof_tasks_note_neighbour(walk->tasks, next, start, end));
}

static bool take_line(struct walk *walk, const struct sprof_maps_line *line)
{
    struct sprof_record record = walk->file;
    record.mapping = line->mapping;
    if (!sprof_tasks_apply(walk->tasks, &record))
        return false;
    /* Huge pages come from files too, which are unlinked. */
    bool is_unlinked = line->mapping.path[sprof_mapped_path_length(line->mapping.path)] != '\0';
    if (line->mapping.inode == 0 || !line->is_private || (line->mapping.executable && is_unlinked))
        return true;
    bool noted = note_gap(walk, &record);
    walk->file = record;
    return noted;
}

/* `*is_settled` stays false when another thread may show more. */
static bool scan_mappings(struct sprof_tasks *tasks, int32_t pid, int32_t tid, bool *is_settled,
                          struct sprof_run *run)
{
    struct maps_errand *errand = malloc(sizeof(*errand));
    if (!errand)
        return false;
    *errand = (struct maps_errand){.tid = tid};
    *is_settled = !sprof_run_errand(read_maps, free_maps, errand, SPROF_ERRAND_PATIENCE_NS);
    if (*is_settled)
        return sprof_run_note(run, "a process kept its mappings locked for over a second, so some "
                                   "of its code may be unknown; record it again");
    char *rest = errand->text;
    *is_settled = rest && *rest != '\0';
    bool applied = rest || errand->cause != ENOMEM;
    struct walk walk = {.tasks = tasks, .file = {.type = PERF_RECORD_MMAP, .pid = pid, .tid = tid}};
    for (struct sprof_maps_line line; applied && sprof_maps_next(&rest, &line);)
        applied = take_line(&walk, &line);
    applied = applied && note_gap(&walk, NULL);
    free_maps(errand);
    return applied;
}

static bool scan_name(struct sprof_tasks *tasks, int32_t pid, int32_t tid)
{
    char path[PROC_PATH_SIZE];
    snprintf(path, sizeof(path), "/proc/%d/task/%d/comm", pid, tid);
    char *name = sprof_read_file(path, SPROF_TASK_NAME_SIZE, NULL);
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

/* glibc keeps a thread's list of robust locks in the top page of its stack. */
static bool scan_stack_top(struct sprof_tasks *tasks, int32_t pid, int32_t tid)
{
    uintptr_t list = 0;
    size_t size;
    if (!tasks->keeps_data_maps || tid == pid ||
        syscall(SYS_get_robust_list, tid, &list, &size) != 0 || list == 0)
        return true;
    struct sprof_task *task = sprof_tasks_get(tasks, pid, tid);
    uint64_t top = (list | ((uint64_t)sysconf(_SC_PAGESIZE) - 1)) + 1;
    return task && sprof_data_map_end_stack(&task->group->data_map, top);
}

bool sprof_scan_process(struct sprof_tasks *tasks, int32_t pid, struct sprof_run *run)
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
                      (has_mappings || scan_mappings(tasks, pid, tid, &has_mappings, run)) &&
                      scan_stack_top(tasks, pid, tid);
    }
    closedir(threads);
    return applied;
}

bool sprof_scan_data(int32_t tid, struct sprof_process *map, struct sprof_images *names)
{
    struct maps_errand *errand = malloc(sizeof(*errand));
    if (!errand)
        return false;
    *errand = (struct maps_errand){.tid = tid};
    if (!sprof_run_errand(read_maps, free_maps, errand, SPROF_ERRAND_PATIENCE_NS))
        return true;
    char *rest = errand->text;
    bool added = rest || errand->cause != ENOMEM;
    for (struct sprof_maps_line line; added && sprof_maps_next(&rest, &line);)
        added = sprof_data_map_add(map, names, &line.mapping);
    free_maps(errand);
    return added;
}
