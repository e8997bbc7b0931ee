#include "capture/members.h"

#include <errno.h>
#include <signal.h>

#include "event/attr.h"
#include "support/clock.h"

struct member {
    uint64_t ended_ns; /* when it was found to have ended, or 0 */
};

void sprof_members_clear(struct sprof_members *members)
{
    sprof_map_clear(&members->processes);
}

static struct member *find(const struct sprof_members *members, int32_t pid)
{
    return sprof_map_find(&members->processes, &pid, sizeof(pid));
}

static bool add(struct sprof_members *members, int32_t pid)
{
    struct member *member = sprof_map_put(&members->processes, &pid, sizeof(pid), NULL);
    if (member)
        member->ended_ns = 0;
    return member != NULL;
}

/* Also sees whether its mappings can be read. */
static bool add_running(struct sprof_members *members, int32_t pid)
{
    members->met_forbidden = members->met_forbidden || sprof_procfs_is_forbidden(pid);
    return add(members, pid);
}

bool sprof_members_init(struct sprof_members *members, const struct sprof_target *target,
                        bool samples_are_filtered)
{
    *members = (struct sprof_members){.takes_all = sprof_target_is_wide(target->kind),
                                      .samples_are_filtered = samples_are_filtered,
                                      .awaits_exec = target->kind == SPROF_TARGET_COMMAND,
                                      .tids = &target->tids,
                                      .processes = SPROF_MAP_OF(struct member)};
    for (size_t i = 0; i < target->pids.count; i++)
        if (!(members->takes_all ? add_running : add)(members, target->pids.items[i]))
            return false;
    return true;
}

static bool starts_process(const struct sprof_record *record)
{
    return record->type == PERF_RECORD_FORK && record->pid != record->parent.pid;
}

static bool starts_program(const struct sprof_record *record)
{
    return record->type == PERF_RECORD_COMM && (record->misc & PERF_RECORD_MISC_COMM_EXEC);
}

static bool meet(struct sprof_members *members, int32_t pid, struct sprof_error *error)
{
    if (pid <= 0 || find(members, pid))
        return true;
    return (add_running(members, pid) || sprof_out_of_memory(error)) &&
           sprof_collector_scan(members->collector, pid, error);
}

/* What a process did before its first record is known from /proc, or from its parent. */
static bool welcome(struct sprof_members *members, const struct sprof_record *record,
                    struct sprof_error *error)
{
    if (!starts_process(record) && !starts_program(record))
        return meet(members, record->pid, error);
    if (starts_process(record) &&
        !meet(members, record->parent.pid > 0 ? record->parent.pid : record->pid, error))
        return false;
    return add(members, record->pid) || sprof_out_of_memory(error);
}

static bool follow_fork(struct sprof_members *members, const struct sprof_record *record)
{
    if (members->tids->count == 0 && find(members, record->parent.pid))
        return add(members, record->pid);
    struct member *last_holder = find(members, record->pid);
    if (last_holder)
        sprof_map_remove(&members->processes, last_holder);
    return true;
}

static bool is_sampled_thread(const struct sprof_members *members, int32_t tid)
{
    for (size_t i = 0; i < members->tids->count; i++)
        if (members->tids->items[i] == tid)
            return true;
    return members->tids->count == 0;
}

static bool belongs(struct sprof_members *members, const struct sprof_record *record)
{
    /* 0 is the idle task, or a process outside sprof's PID namespace. */
    if (members->takes_all)
        return record->pid != 0;
    if (!find(members, record->pid))
        return false;
    members->awaits_exec = members->awaits_exec && !starts_program(record);
    return !members->awaits_exec &&
           (record->type != PERF_RECORD_SAMPLE || is_sampled_thread(members, record->tid));
}

/* A type that is not listed here is somebody's, so that nothing new gets in unchecked. */
static bool is_about_a_task(const struct sprof_record *record)
{
    return record->type != PERF_RECORD_LOST && record->type != PERF_RECORD_LOST_SAMPLES &&
           record->type != PERF_RECORD_THROTTLE && record->type != PERF_RECORD_UNTHROTTLE;
}

static enum sprof_disposal check(void *context, struct sprof_event_record *taken,
                                 struct sprof_error *error)
{
    struct sprof_members *members = context;
    const struct sprof_record *record = &taken->record;
    if (!is_about_a_task(record))
        return SPROF_KEEP;
    if (!members->takes_all && starts_process(record) && !follow_fork(members, record))
        return sprof_filter_out_of_memory(error);
    if (members->samples_are_filtered && record->type == PERF_RECORD_SAMPLE &&
        !meet(members, record->pid, error))
        return SPROF_FILTER_FAILED;
    if (!belongs(members, record))
        return SPROF_FOREIGN;
    return !members->takes_all || welcome(members, record, error) ? SPROF_KEEP
                                                                  : SPROF_FILTER_FAILED;
}

struct sprof_filter sprof_members_filter(struct sprof_members *members)
{
    return (struct sprof_filter){members, check};
}

static bool lives(int32_t id, bool is_thread)
{
    struct sprof_task_stat state;
    return sprof_procfs_stat(id, is_thread, &state) && !state.has_ended;
}

/* Much cheaper than /proc, but true until the process has been waited for. */
static bool exists(int32_t pid)
{
    return kill(pid, 0) == 0 || errno != ESRCH;
}

static bool any_thread_lives(const sprof_id_list *tids)
{
    for (size_t i = 0; i < tids->count; i++)
        if (lives(tids->items[i], true))
            return true;
    return false;
}

bool sprof_members_sweep(struct sprof_members *members, uint64_t drained_ns, bool thorough)
{
    if (members->tids->count > 0)
        return any_thread_lives(members->tids);
    bool one_lives = members->takes_all;
    for (size_t i = 0; i < sprof_map_count(&members->processes) && (thorough || !one_lives);) {
        struct member *member = sprof_map_at(&members->processes, i);
        int32_t pid = *(const int32_t *)sprof_map_key(member);
        if (member->ended_ns != 0 && member->ended_ns <= drained_ns) {
            sprof_map_remove(&members->processes, member);
            continue;
        }
        if (member->ended_ns == 0 && !(one_lives ? exists(pid) : lives(pid, false)))
            member->ended_ns = sprof_clock_ns(SPROF_SAMPLE_CLOCK);
        one_lives = one_lives || member->ended_ns == 0;
        i++;
    }
    return members->takes_all || sprof_map_count(&members->processes) > 0;
}
