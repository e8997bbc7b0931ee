#include "capture/lineage.h"

#include "counter/attach.h"

bool sprof_lineage_init(struct sprof_lineage *lineage, const struct sprof_target *target,
                        struct sprof_accounts *accounts, const struct sprof_bpf *filter)
{
    *lineage = (struct sprof_lineage){
        .target = target, .accounts = accounts, .filter = filter, .births = SPROF_MAP_OF(uint64_t)};
    for (size_t i = 0; filter && target->kind != SPROF_TARGET_COMMAND && i < target->pids.count;
         i++) {
        struct sprof_task_stat state;
        if (!sprof_procfs_stat(target->pids.items[i], false, &state))
            continue;
        uint64_t *birth =
            sprof_map_put(&lineage->births, &target->pids.items[i], sizeof(int32_t), NULL);
        if (!birth)
            return false;
        *birth = state.birth;
    }
    return true;
}

void sprof_lineage_clear(struct sprof_lineage *lineage)
{
    sprof_map_clear(&lineage->births);
    sprof_map_clear(&lineage->left_processes);
}

static void saw_alive(struct sprof_lineage *lineage, int32_t pid)
{
    void *left = sprof_map_find(&lineage->left_processes, &pid, sizeof(pid));
    if (left)
        sprof_map_remove(&lineage->left_processes, left);
}

static bool take_fork(struct sprof_lineage *lineage, const struct sprof_record *record)
{
    const struct sprof_target *target = lineage->target;
    lineage->new_tasks++;
    if (record->pid != record->tid ||
        (target->kind != SPROF_TARGET_COMMAND && target->kind != SPROF_TARGET_PROCESSES))
        return true;
    saw_alive(lineage, record->pid);
    /* One that started during the attach may have an account already. */
    return sprof_map_find(&target->family, &record->pid, sizeof(record->pid)) ||
           sprof_accounts_add_child(lineage->accounts, record->pid);
}

/* The kernel reports an exit, too, when it takes the events from a set-user-ID program. */
static bool take_exit(struct sprof_lineage *lineage, const struct sprof_event_record *taken)
{
    const struct sprof_record *record = &taken->record;
    struct sprof_task_stat state;
    if (taken->owner == 0 || record->pid != record->tid ||
        !sprof_procfs_stat(record->pid, true, &state) || state.is_exiting)
        return true;
    return sprof_map_put(&lineage->left_processes, &record->pid, sizeof(record->pid), NULL);
}

/* An exec by a thread from before the attach ends the leader, which bore the process's mark. */
static bool take_exec(struct sprof_lineage *lineage, int32_t pid, struct sprof_error *error)
{
    saw_alive(lineage, pid);
    uint64_t *birth = sprof_map_find(&lineage->births, &pid, sizeof(pid));
    if (!birth)
        return true;
    bool admitted = sprof_readmit_process(lineage->filter, pid, *birth, error);
    sprof_map_remove(&lineage->births, birth);
    return admitted;
}

static enum sprof_disposal check(void *context, struct sprof_event_record *taken,
                                 struct sprof_error *error)
{
    struct sprof_lineage *lineage = context;
    const struct sprof_record *record = &taken->record;
    switch (record->type) {
    case PERF_RECORD_MMAP:
        lineage->last_mapping_ns = record->time_ns;
        return SPROF_KEEP;
    case PERF_RECORD_FORK:
        return take_fork(lineage, record) ? SPROF_KEEP : sprof_filter_out_of_memory(error);
    case PERF_RECORD_EXIT:
        return take_exit(lineage, taken) ? SPROF_KEEP : sprof_filter_out_of_memory(error);
    case PERF_RECORD_COMM:
        return !(record->misc & PERF_RECORD_MISC_COMM_EXEC) ||
                       take_exec(lineage, record->pid, error)
                   ? SPROF_KEEP
                   : SPROF_FILTER_FAILED;
    default:
        return SPROF_KEEP;
    }
}

struct sprof_filter sprof_lineage_filter(struct sprof_lineage *lineage)
{
    return (struct sprof_filter){lineage, check};
}
