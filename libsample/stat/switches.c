#include "stat/switches.h"

static bool read_thread(struct sprof_switch_count *switches, int32_t tid)
{
    char *status = sprof_procfs_read_thread(tid, "status");
    const char *voluntary = sprof_procfs_field(status, "\nvoluntary_ctxt_switches:");
    const char *forced = sprof_procfs_field(status, "\nnonvoluntary_ctxt_switches:");
    uint64_t now =
        voluntary && forced ? strtoull(voluntary, NULL, 10) + strtoull(forced, NULL, 10) : 0;
    free(status);
    uint64_t *last = sprof_map_put(&switches->by_thread, &tid, sizeof(tid), NULL);
    if (last && now > *last) {
        switches->sum += now - *last;
        *last = now;
    }
    return last;
}

bool sprof_switch_count_update(struct sprof_switch_count *switches,
                               const struct sprof_target *target)
{
    switches->by_thread.value_size = sizeof(uint64_t);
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
