#include "target/target.h"

#include <errno.h>
#include <sched.h>
#include <unistd.h>

#include "event/refusal.h"
#include "support/clock.h"
#include "target/cgroup.h"
#include "target/cpu_list.h"

enum {
    LOAD_WATCH_US = 30000,
    MOST_CPUS = 8192
};

struct relative {
    int32_t pid;
    int32_t parent;
};

typedef SPROF_VEC(struct relative) relative_list;

enum sprof_target_kind sprof_target_kind_of(const struct sprof_record_options *options)
{
    if (options->cgroup)
        return SPROF_TARGET_CGROUP;
    if (options->all_processes || options->cpus)
        return SPROF_TARGET_EVERYTHING;
    if (options->id_count == 0)
        return SPROF_TARGET_COMMAND;
    return options->ids_are_threads ? SPROF_TARGET_THREADS : SPROF_TARGET_PROCESSES;
}

bool sprof_target_check(const struct sprof_record_options *options, struct sprof_error *error)
{
    enum sprof_target_kind kind = sprof_target_kind_of(options);
    bool is_wide = sprof_target_is_wide(kind);
    if (options->command ? !options->command[0] : kind == SPROF_TARGET_COMMAND)
        return sprof_fail(error, "nothing to record: give a command, or -p PID");
    if (options->ids_are_threads && options->id_count == 0)
        return sprof_fail(error, "there are no ids of threads to attach to");
    if (is_wide && options->id_count > 0)
        return sprof_fail(error, "give either ids to attach to, or -a, -C or --cgroup");
    if (options->no_children && options->id_count == 0)
        return sprof_fail(error, "--no-children is for -p");
    if (options->cgroup && options->cgroup[0] == '\0')
        return sprof_fail(error, "the cgroup's path is empty");
    if (is_wide && options->scope == SPROF_SCOPE_THREAD)
        return sprof_fail(error, "-a, -C and --cgroup sample CPUs: leave out --scope thread");
    if ((is_wide || options->scope == SPROF_SCOPE_CPU) && options->branches == SPROF_BRANCHES_STEP)
        return sprof_fail(error, "--branches step follows one command's threads: leave out -a, "
                                 "-C, --cgroup and --scope cpu");
    return !options->cpus || sprof_cpus_check(options->cpus, error);
}

bool sprof_list_threads(int32_t pid, sprof_id_list *tids, struct sprof_error *error)
{
    return sprof_procfs_threads(pid, tids) || errno == ENOENT || errno == ESRCH ||
           sprof_fail(error, "cannot list the threads of %d: %m", pid);
}

static bool is_in_family(const struct sprof_target *target, int32_t pid)
{
    return sprof_map_find(&target->family, &pid, sizeof(pid));
}

/* One whose mappings sprof may not read joins only the family. */
static bool add_process(struct sprof_target *target, int32_t pid, bool *is_forbidden,
                        struct sprof_error *error)
{
    *is_forbidden = false;
    if (is_in_family(target, pid))
        return true;
    sprof_id_list tids = {0};
    bool listed = sprof_list_threads(pid, &tids, error);
    /* The last, because a main thread that has exited belongs to root. */
    *is_forbidden = tids.count > 0 && sprof_procfs_is_forbidden(tids.items[tids.count - 1]);
    target->thread_count += *is_forbidden ? 0 : tids.count;
    sprof_vec_free(&tids);
    if (!listed)
        return false;
    if (!sprof_map_put(&target->family, &pid, sizeof(pid), NULL))
        return sprof_out_of_memory(error);
    return *is_forbidden || sprof_vec_push(&target->pids, pid) || sprof_out_of_memory(error);
}

static bool add_thread(struct sprof_target *target, int32_t tid)
{
    for (size_t i = 0; i < target->tids.count; i++)
        if (target->tids.items[i] == tid)
            return true;
    return sprof_vec_push(&target->tids, tid);
}

/* Why an id stands for no running task, or NULL. */
static const char *absence_of(int32_t id, int32_t pid, bool is_thread)
{
    struct sprof_task_stat state;
    if (pid == 0 || !sprof_procfs_stat(is_thread ? id : pid, is_thread, &state))
        return is_thread ? "there is no such thread" : "there is no such process";
    return state.has_ended ? "it has ended" : NULL;
}

static bool add_given(struct sprof_target *target, const struct sprof_record_options *options,
                      struct sprof_run *run, struct sprof_error *error)
{
    bool are_threads = options->ids_are_threads;
    for (size_t i = 0; i < options->id_count; i++) {
        int32_t id = options->ids[i];
        int32_t pid = sprof_procfs_process_of(id);
        const char *absence = absence_of(id, pid, are_threads);
        if (absence) {
            if (i + 1 == options->id_count && target->pids.count == 0)
                return sprof_fail(error, "cannot attach to %d: %s", id, absence);
            if (!sprof_run_note(run, "leaving out %d: %s", id, absence))
                return sprof_out_of_memory(error);
            continue;
        }
        bool is_forbidden;
        if (!add_process(target, pid, &is_forbidden, error))
            return false;
        if (is_forbidden) {
            sprof_explain_target_refusal("the mappings", pid, SPROF_ANY_CPU, EACCES, error);
            return false;
        }
        if (are_threads && !add_thread(target, id))
            return sprof_out_of_memory(error);
    }
    target->given_count = target->pids.count;
    return true;
}

bool sprof_target_find(struct sprof_target *target, const struct sprof_record_options *options,
                       const struct sprof_launch *launch, struct sprof_run *run,
                       struct sprof_error *error)
{
    target->kind = sprof_target_kind_of(options);
    target->launch = launch;
    target->takes_descendants = target->kind == SPROF_TARGET_PROCESSES && !options->no_children;
    switch (target->kind) {
    case SPROF_TARGET_COMMAND:
        target->given_count = target->thread_count = 1;
        return sprof_vec_push(&target->pids, launch->pid) || sprof_out_of_memory(error);
    case SPROF_TARGET_CGROUP:
        target->cgroup = sprof_cgroup_named(options->cgroup, error);
        return target->cgroup != NULL;
    case SPROF_TARGET_EVERYTHING:
        return true;
    default:
        return add_given(target, options, run, error) &&
               sprof_target_add_newcomers(target, run, error);
    }
}

bool sprof_note_forbidden_descendant(struct sprof_run *run)
{
    return sprof_run_note(run, "leaving out descendants that are another user's, or not dumpable: "
                               "they take CAP_SYS_PTRACE");
}

static bool list_strangers(const struct sprof_target *target, relative_list *strangers)
{
    sprof_id_list pids = {0};
    bool listed = sprof_procfs_processes(&pids) || errno != ENOMEM;
    for (size_t i = 0; listed && i < pids.count; i++) {
        int32_t pid = pids.items[i];
        struct sprof_task_stat state;
        if (pid != getpid() && !is_in_family(target, pid) &&
            sprof_procfs_stat(pid, false, &state) && !state.has_ended && state.parent != getpid())
            listed = sprof_vec_push(strangers, (struct relative){pid, state.parent});
    }
    sprof_vec_free(&pids);
    return listed;
}

/* Ids wrap round, so a child may be listed before its parent. */
static bool adopt(struct sprof_target *target, const relative_list *strangers,
                  struct sprof_run *run, struct sprof_error *error)
{
    for (size_t known = 0; known < sprof_map_count(&target->family);) {
        known = sprof_map_count(&target->family);
        for (size_t i = 0; i < strangers->count; i++) {
            bool is_forbidden;
            if (!is_in_family(target, strangers->items[i].parent))
                continue;
            if (!add_process(target, strangers->items[i].pid, &is_forbidden, error))
                return false;
            if (is_forbidden && !sprof_note_forbidden_descendant(run))
                return sprof_out_of_memory(error);
        }
    }
    return true;
}

bool sprof_target_add_newcomers(struct sprof_target *target, struct sprof_run *run,
                                struct sprof_error *error)
{
    if (target->cgroup) {
        target->pids.count = 0;
        return sprof_cgroup_processes(target->cgroup, &target->pids) || sprof_out_of_memory(error);
    }
    if (!target->takes_descendants)
        return true;
    relative_list strangers = {0};
    bool added = list_strangers(target, &strangers) ? adopt(target, &strangers, run, error)
                                                    : sprof_out_of_memory(error);
    sprof_vec_free(&strangers);
    return added;
}

bool sprof_usable_cpus(const sprof_id_list *pids, const sprof_cpu_list *online,
                       sprof_cpu_list *usable, struct sprof_error *error)
{
    sprof_id_list tids = {0};
    bool listed = true;
    for (size_t i = 0; listed && i < pids->count; i++)
        listed = sprof_list_threads(pids->items[i], &tids, error);
    cpu_set_t all[MOST_CPUS / CPU_SETSIZE] = {0};
    for (size_t i = 0; i < tids.count && CPU_COUNT_S(sizeof(all), all) < (int)online->count; i++) {
        cpu_set_t allowed[SPROF_COUNT_OF(all)];
        if (sched_getaffinity(tids.items[i], sizeof(allowed), allowed) == 0)
            CPU_OR_S(sizeof(all), all, all, allowed);
    }
    sprof_vec_free(&tids);
    for (size_t i = 0; listed && i < online->count; i++)
        if (CPU_ISSET_S((size_t)online->items[i], sizeof(all), all))
            listed = sprof_vec_push(usable, online->items[i]) || sprof_out_of_memory(error);
    return listed;
}

static uint64_t cpu_time_ns(const sprof_id_list *pids)
{
    uint64_t sum_ns = 0;
    for (size_t i = 0; i < pids->count; i++) {
        clockid_t clock;
        if (clock_getcpuclockid(pids->items[i], &clock) == 0)
            sum_ns += sprof_clock_ns(clock);
    }
    return sum_ns;
}

double sprof_target_measure_load(const struct sprof_target *target)
{
    uint64_t start_ns = sprof_clock_ns(CLOCK_MONOTONIC);
    uint64_t before_ns = cpu_time_ns(&target->pids);
    usleep(LOAD_WATCH_US);
    uint64_t elapsed_ns = sprof_clock_ns(CLOCK_MONOTONIC) - start_ns;
    uint64_t after_ns = cpu_time_ns(&target->pids);
    return (double)(after_ns - SPROF_MIN(after_ns, before_ns)) / (double)elapsed_ns;
}

void sprof_target_clear(struct sprof_target *target)
{
    sprof_vec_free(&target->pids);
    sprof_vec_free(&target->tids);
    sprof_map_clear(&target->family);
    free(target->cgroup);
    *target = (struct sprof_target){0};
}
