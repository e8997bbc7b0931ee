#include "process/tasks.h"

#include <stdio.h>
#include <string.h>
#include <xxhash.h>

#include "process/data_map.h"

void sprof_tasks_init(struct sprof_tasks *tasks, struct sprof_host *host)
{
    *tasks = (struct sprof_tasks){.images = {.host = host},
                                  .data_names = {.host = host},
                                  .groups = SPROF_MAP_OF(struct sprof_task_group),
                                  .threads = SPROF_MAP_OF(struct sprof_task)};
}

static void forget_mappings(struct sprof_task_group *group)
{
    sprof_process_unmap_all(&group->process);
    sprof_process_unmap_all(&group->data_map);
    sprof_data_look_clear(&group->data_look);
    sprof_moved_text_clear(&group->moved_text);
}

static void forget_stacks(struct sprof_task *task)
{
    sprof_vec_free(&task->last_stack.frames);
    sprof_vec_free(&task->wait.frames);
}

void sprof_tasks_clear(struct sprof_tasks *tasks)
{
    for (size_t i = 0; i < sprof_map_count(&tasks->threads); i++) {
        forget_stacks(sprof_map_at(&tasks->threads, i));
    }
    for (size_t i = 0; i < sprof_map_count(&tasks->groups); i++) {
        struct sprof_task_group *group = sprof_map_at(&tasks->groups, i);
        forget_mappings(group);
    }
    sprof_map_clear(&tasks->threads);
    sprof_map_clear(&tasks->groups);
    sprof_images_clear(&tasks->images);
    sprof_images_clear(&tasks->data_names);
}

static struct sprof_task *find_task(const struct sprof_tasks *tasks, int32_t tid)
{
    return sprof_map_find(&tasks->threads, &tid, sizeof(tid));
}

/* Threads that we have not heard of may still run, unless the leader has gone too. */
static void forget_task(struct sprof_tasks *tasks, struct sprof_task *task)
{
    struct sprof_task_group *group = task->group;
    forget_stacks(task);
    sprof_map_remove(&tasks->threads, task);
    if (--group->threads == 0 && group->leader_exited) {
        forget_mappings(group);
        sprof_map_remove(&tasks->groups, group);
    }
}

struct sprof_task *sprof_tasks_get(struct sprof_tasks *tasks, int32_t pid, int32_t tid)
{
    struct sprof_task *task = find_task(tasks, tid);
    if (task && task->group->process.pid == pid)
        return task;
    if (task)
        forget_task(tasks, task);
    struct sprof_task_group *group = sprof_map_put(&tasks->groups, &pid, sizeof(pid), NULL);
    if (!group)
        return NULL;
    group->process.pid = pid;
    task = sprof_map_put(&tasks->threads, &tid, sizeof(tid), NULL);
    if (!task)
        return NULL;
    *task = (struct sprof_task){.tid = tid, .group = group, .catalog_id = SPROF_NO_ID};
    group->threads++;
    return task;
}

static void rename_task(struct sprof_task *task, const char *name)
{
    snprintf(task->name, sizeof(task->name), "%s", name);
    task->catalog_id = SPROF_NO_ID;
    if (task->tid == task->group->process.pid) {
        memcpy(task->group->name, task->name, sizeof(task->name));
        task->group->renames++;
    }
}

static void start_program(struct sprof_task *leader)
{
    forget_mappings(leader->group);
    leader->group->birth = 0;
    leader->group->leader_exited = false;
    leader->exit_number = 0;
}

static bool apply_mapping(struct sprof_tasks *tasks, struct sprof_task_group *group,
                          const struct sprof_record *record)
{
    const struct sprof_raw_mapping *raw = &record->mapping;
    if (group->birth == 0) {
        const uint64_t traits[] = {(uint64_t)record->pid, record->time_ns, raw->start};
        group->birth = XXH3_64bits(traits, sizeof(traits));
    }
    struct sprof_image *image = sprof_image_of_mapping(&tasks->images, record, group->birth);
    if (!image)
        return false;
    struct sprof_mapping mapping = {raw->start, raw->start + raw->length, raw->start, image};
    if (image->module.kind == SPROF_MODULE_FILE)
        mapping.offset = raw->file_offset - image->start_in_archive;
    else if (image->module.kind == SPROF_MODULE_VDSO)
        mapping.offset = 0;
    bool mapped = sprof_moved_text_note_cover(&group->moved_text, &group->process, &mapping) &&
                  sprof_process_map(&group->process, mapping);
    sprof_image_release(image);
    return mapped;
}

bool sprof_tasks_note_neighbour(struct sprof_tasks *tasks, const struct sprof_record *record,
                                uint64_t covers_start, uint64_t covers_end)
{
    struct sprof_task_group *group =
        sprof_map_find(&tasks->groups, &record->pid, sizeof(record->pid));
    if (!group || !sprof_has_cover(&group->process, covers_start, covers_end))
        return true;
    struct sprof_image *image = sprof_image_of_mapping(&tasks->images, record, group->birth);
    if (!image)
        return false;
    const struct sprof_raw_mapping *raw = &record->mapping;
    struct sprof_mapping part = {raw->start, raw->start + raw->length,
                                 raw->file_offset - image->start_in_archive, image};
    bool noted =
        sprof_moved_text_note_neighbour(&group->moved_text, &part, covers_start, covers_end);
    sprof_image_release(image);
    return noted;
}

static bool inherit_mappings(struct sprof_task_group *child, const struct sprof_task_group *parent)
{
    child->data_look.has_blocks = parent->data_look.has_blocks;
    return sprof_process_inherit(&child->process, &parent->process) &&
           sprof_process_inherit(&child->data_map, &parent->data_map) &&
           sprof_moved_text_inherit(&child->moved_text, &parent->moved_text);
}

static bool apply_fork(struct sprof_tasks *tasks, struct sprof_task *task,
                       const struct sprof_record *record)
{
    const struct sprof_task *parent = find_task(tasks, record->parent.tid);
    const struct sprof_task_group *parent_group =
        sprof_map_find(&tasks->groups, &record->parent.pid, sizeof(record->parent.pid));
    bool id_is_reused = task->exit_number != 0;
    task->exit_number = 0;
    /* A parent that ended before /proc was read has no name to pass on. */
    if (parent && parent != task && parent->name[0] != '\0')
        rename_task(task, parent->name);
    else if (id_is_reused)
        rename_task(task, "");
    /* perf flags the FORK records that it makes up for processes already running. */
    if (record->pid == record->parent.pid || (record->misc & PERF_RECORD_MISC_FORK_EXEC))
        return true;
    if (parent_group || id_is_reused)
        start_program(task);
    return !parent_group || inherit_mappings(task->group, parent_group);
}

static void apply_exit(struct sprof_tasks *tasks, struct sprof_task *task)
{
    if (task->tid == task->group->process.pid)
        task->group->leader_exited = true;
    task->exit_number = ++tasks->exit_count;
    int32_t *slot = &tasks->exited[tasks->exit_count % SPROF_EXITED_TASKS];
    struct sprof_task *oldest = find_task(tasks, *slot);
    *slot = task->tid;
    if (oldest && oldest->exit_number != 0 &&
        oldest->exit_number + SPROF_EXITED_TASKS == tasks->exit_count)
        forget_task(tasks, oldest);
}

bool sprof_tasks_apply(struct sprof_tasks *tasks, const struct sprof_record *record)
{
    struct sprof_task *task = sprof_tasks_get(tasks, record->pid, record->tid);
    if (!task)
        return false;
    struct sprof_task_group *group = task->group;
    if (!sprof_data_look_settle(&group->data_look, &group->data_map, &tasks->data_names,
                                record->time_ns))
        return false;
    switch (record->type) {
    case PERF_RECORD_MMAP:
        if (tasks->keeps_data_maps &&
            !sprof_data_look_add(&group->data_look, &group->data_map, &tasks->data_names, record))
            return false;
        return !record->mapping.executable || apply_mapping(tasks, group, record);
    case PERF_RECORD_COMM:
        task->in_exec = record->misc & PERF_RECORD_MISC_COMM_EXEC;
        if (task->in_exec)
            start_program(task);
        rename_task(task, record->comm);
        return true;
    case PERF_RECORD_FORK:
        return apply_fork(tasks, task, record);
    default:
        apply_exit(tasks, task);
        return true;
    }
}

uint32_t sprof_task_thread(struct sprof_task *task, struct sprof_catalog *catalog)
{
    const struct sprof_task_group *group = task->group;
    uint32_t epoch = sprof_catalog_epoch(catalog);
    if (task->catalog_id == SPROF_NO_ID || task->catalog_epoch != epoch ||
        task->catalog_renames != group->renames) {
        struct sprof_thread thread = {group->process.pid, task->tid, task->name, group->name};
        task->catalog_id = sprof_catalog_add_thread(catalog, &thread);
        task->catalog_epoch = epoch;
        task->catalog_renames = group->renames;
    }
    return task->catalog_id;
}
