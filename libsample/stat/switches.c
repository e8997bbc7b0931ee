#include "stat/switches.h"

static bool read_thread(struct sprof_switch_count *switches, int32_t tid)
{
    struct sprof_schedule_stat now;
    if (!sprof_procfs_schedule_stat(tid, &now))
        return true;
    struct sprof_schedule_stat *last = sprof_map_put(&switches->by_thread, &tid, sizeof(tid), NULL);
    if (last && now.slices >= last->slices && now.run_ns >= last->run_ns) {
        switches->sum.slices += now.slices - last->slices;
        switches->sum.run_ns += now.run_ns - last->run_ns;
        *last = now;
    }
    return last;
}

bool sprof_switch_count_update(struct sprof_switch_count *switches,
                               const struct sprof_target *target)
{
    switches->by_thread.value_size = sizeof(struct sprof_schedule_stat);
    bool are_chosen = target->kind == SPROF_TARGET_THREADS;
    sprof_id_list listed = {0};
    struct sprof_error error;
    bool updated = true;
    for (size_t i = 0; updated && !are_chosen && i < target->pids.count; i++)
        updated = sprof_list_threads(target->pids.items[i], &listed, &error);
    const sprof_id_list *tids = are_chosen ? &target->tids : &listed;
    for (size_t i = 0; updated && i < tids->count; i++)
        updated = read_thread(switches, tids->items[i]);
    sprof_vec_free(&listed);
    return updated;
}
