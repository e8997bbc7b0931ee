#include "collect/sweep.h"
#include "support/clock.h"

#define LOOKS_NS (SPROF_NS_PER_S / 200) /* in one sweep */

enum {
    FEW_TASKS = 4 * SPROF_EXITED_TASKS,
    /* Twice the mappings of all kinds that the kernel allows a process by default. */
    MAX_MAPPINGS = 1 << 17
};

static bool has_gone(const struct sprof_tasks *tasks, int32_t tid)
{
    return tasks->images.host->ops.has_gone(tasks->images.host, tid);
}

static size_t count_tasks(const struct sprof_tasks *tasks)
{
    return sprof_map_count(&tasks->threads) + sprof_map_count(&tasks->groups);
}

static bool find_gone(struct sprof_sweep *sweep, const struct sprof_tasks *tasks)
{
    for (size_t i = 0; i < sprof_map_count(&tasks->threads); i++) {
        const struct sprof_task *task = sprof_map_at(&tasks->threads, i);
        struct sprof_task_id id = {task->group->process.pid, task->tid};
        if (task->exit_number == 0 && id.tid != id.pid && has_gone(tasks, id.tid) &&
            !sprof_vec_push(&sweep->gone, id))
            return false;
    }
    /* By process, since a leader may never have been heard of as a thread. */
    for (size_t i = 0; i < sprof_map_count(&tasks->groups); i++) {
        const struct sprof_task_group *group = sprof_map_at(&tasks->groups, i);
        struct sprof_task_id id = {group->process.pid, group->process.pid};
        if (has_gone(tasks, id.pid) && !sprof_vec_push(&sweep->gone, id))
            return false;
    }
    return true;
}

static bool forget_gone(struct sprof_sweep *sweep, struct sprof_tasks *tasks)
{
    for (size_t i = 0; i < sweep->gone.count; i++) {
        struct sprof_task_id id = sweep->gone.items[i];
        struct sprof_record exit = {.type = PERF_RECORD_EXIT, .pid = id.pid, .tid = id.tid};
        if (has_gone(tasks, id.tid) && !sprof_tasks_apply(tasks, &exit))
            return false;
    }
    sprof_vec_free(&sweep->gone);
    return true;
}

/* The kernel reports no munmap, so a JIT compiler that keeps moving leaves mappings behind. */
static bool renew_overgrown_maps(struct sprof_tasks *tasks)
{
    struct sprof_host *host = tasks->images.host;
    for (size_t i = 0; i < sprof_map_count(&tasks->groups); i++) {
        struct sprof_task_group *group = sprof_map_at(&tasks->groups, i);
        struct sprof_process *overgrown =
            group->process.mapping_count > MAX_MAPPINGS ? &group->process : &group->data_map;
        if (overgrown->mapping_count <= MAX_MAPPINGS)
            continue;
        sprof_process_unmap_all(overgrown);
        if (!host->ops.scan(host, tasks, group->process.pid))
            return false;
    }
    return true;
}

/* A file may be unmapped long before the sample that finds something else in its place. */
static bool look_at_data(struct sprof_sweep *sweep, struct sprof_tasks *tasks)
{
    struct sprof_host *host = tasks->images.host;
    size_t count = tasks->keeps_data_maps ? sprof_map_count(&tasks->groups) : 0;
    uint64_t start_ns = count > 0 ? host->ops.now_ns(host) : 0;
    for (size_t i = 0; i < count && host->ops.now_ns(host) - start_ns < LOOKS_NS; i++) {
        struct sprof_task_group *group = sprof_map_at(&tasks->groups, sweep->looks++ % count);
        if (group->data_look.end_ns != 0 && !group->leader_exited &&
            !sprof_data_look_renew(&group->data_look, &tasks->data_names, group->process.pid,
                                   start_ns, false))
            return false;
    }
    return true;
}

bool sprof_sweep(struct sprof_sweep *sweep, struct sprof_tasks *tasks)
{
    if (sweep->gone.count > 0) {
        size_t unchecked = count_tasks(tasks) - SPROF_MIN(count_tasks(tasks), sweep->survivors);
        if (!forget_gone(sweep, tasks))
            return false;
        sweep->survivors = count_tasks(tasks) - SPROF_MIN(count_tasks(tasks), unchecked);
    }
    if (count_tasks(tasks) > 2 * sweep->survivors + FEW_TASKS) {
        sweep->survivors = count_tasks(tasks);
        if (!find_gone(sweep, tasks))
            return false;
    }
    return renew_overgrown_maps(tasks) && look_at_data(sweep, tasks);
}

void sprof_sweep_clear(struct sprof_sweep *sweep)
{
    sprof_vec_free(&sweep->gone);
}
