#include "capture/scope.h"

#include <errno.h>
#include <sys/resource.h>

#include "capture/cgroup.h"
#include "capture/namespaces.h"
#include "event/refusal.h"

enum {
    /* For the recording, and the files that the target has mapped. */
    SPARE_DESCRIPTORS = 128
};

bool sprof_scope_check(const struct sprof_record_options *options, struct sprof_error *error)
{
    bool is_wide = sprof_target_is_wide(options);
    if (is_wide && options->id_count > 0)
        return sprof_fail(error, "give either ids to attach to, or -a, -C or --cgroup");
    if (options->cgroup && options->cgroup[0] == '\0')
        return sprof_fail(error, "the cgroup's path is empty");
    if (is_wide && options->scope == SPROF_SCOPE_THREAD)
        return sprof_fail(error, "-a, -C and --cgroup sample CPUs: leave out --scope thread");
    if ((is_wide || options->scope == SPROF_SCOPE_CPU) && options->branches == SPROF_BRANCHES_STEP)
        return sprof_fail(error, "--branches step follows one command's threads: leave out -a, "
                                 "-C, --cgroup and --scope cpu");
    return !options->cpus || sprof_cpus_check(options->cpus, error);
}

/* Returns the limit that holds afterwards. */
static uint64_t raise_descriptor_limit(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0)
        return UINT64_MAX;
    struct rlimit raised = {limit.rlim_max, limit.rlim_max};
    return setrlimit(RLIMIT_NOFILE, &raised) == 0 ? raised.rlim_cur : limit.rlim_cur;
}

static uint64_t descriptors_for(const struct sprof_capture *capture, size_t thread_count)
{
    const struct sprof_plan *plan = &capture->plan;
    uint64_t for_a_thread = 0;
    for (size_t event = 0; event < plan->events.count; event++)
        for (size_t i = 0; i < plan->cpus.count; i++)
            for_a_thread += sprof_request_covers(&plan->events.items[event], plan->cpus.items[i]);
    size_t chosen = capture->attached.tids.count;
    uint64_t for_threads = chosen > 0 ? chosen * for_a_thread + thread_count * plan->cpus.count
                                      : thread_count * for_a_thread;
    return for_threads + plan->cpus.count + SPARE_DESCRIPTORS;
}

static bool fit_descriptors(struct sprof_capture *capture, enum sprof_scope scope, uint64_t limit,
                            struct sprof_error *error)
{
    size_t threads = capture->attached.thread_count;
    unsigned long long needed = descriptors_for(capture, threads);
    if (needed <= limit)
        return true;
    capture->on_cpus = scope == SPROF_SCOPE_AUTO && sprof_cpu_events_try(&capture->plan, NULL) == 0;
    if (!capture->on_cpus)
        return sprof_fail(error,
                          "cannot attach to %zu thread%s: that takes %llu descriptors, and the "
                          "limit is %llu. Raise ulimit -Hn, or use --scope cpu, which "
                          "takes " SPROF_CPU_SCOPE_REMEDY ".",
                          threads, threads == 1 ? "" : "s", needed, (unsigned long long)limit);
    return sprof_run_note(capture->run,
                          "using --scope cpu: the threads would take %llu descriptors, and the "
                          "limit is %llu",
                          needed, (unsigned long long)limit) ||
           sprof_out_of_memory(error);
}

static bool may_use_cpus(const struct sprof_capture *capture, struct sprof_error *error)
{
    int refusal = sprof_cpu_events_try(&capture->plan, NULL);
    if (refusal != 0)
        sprof_explain_cpu_refusal("anything", capture->plan.cpus.items[0], refusal, error);
    return refusal == 0;
}

bool sprof_scope_choose(struct sprof_capture *capture, const struct sprof_record_options *options,
                        struct sprof_error *error)
{
    uint64_t limit = raise_descriptor_limit();
    if (!sprof_attached_find(&capture->attached, options, error))
        return false;
    capture->on_cpus = options->scope == SPROF_SCOPE_CPU || sprof_target_is_wide(options);
    if (capture->on_cpus)
        return may_use_cpus(capture, error);
    return options->id_count == 0 || fit_descriptors(capture, options->scope, limit, error);
}

static const sprof_id_list *target_ids(const struct sprof_attached *attached)
{
    return attached->tids.count > 0 ? &attached->tids : &attached->pids;
}

static bool account_for_tasks(struct sprof_capture *capture)
{
    if (capture->launch)
        return sprof_accounts_add_target(&capture->accounts, capture->launch->pid, false);
    bool are_threads = capture->attached.tids.count > 0;
    const sprof_id_list *ids = target_ids(&capture->attached);
    for (size_t i = 0; i < ids->count; i++)
        if (!sprof_accounts_add_target(&capture->accounts, ids->items[i], are_threads))
            return false;
    return !capture->on_cpus || are_threads || sprof_accounts_exclude_elders(&capture->accounts);
}

static bool open_on_threads(struct sprof_capture *capture, struct sprof_error *error)
{
    bool opened = capture->launch
                      ? sprof_counters_sample(&capture->counters, capture->launch->pid, error)
                      : sprof_attach(&capture->attached, &capture->counters, error);
    return opened && (account_for_tasks(capture) || sprof_out_of_memory(error));
}

static bool open_cpu_events(struct sprof_capture *capture, struct sprof_error *error)
{
    return sprof_cpu_events_open(&capture->cpu_events, &capture->counters,
                                 capture->run->event_count, error);
}

/* The cgroup only spares the kernel and sprof the samples of others. */
static bool open_around_tasks(struct sprof_capture *capture, struct sprof_error *error)
{
    int32_t command = capture->launch ? capture->launch->pid : 0;
    const sprof_id_list launched = {&command, 1, 1};
    const sprof_id_list *pids = capture->launch ? &launched : &capture->attached.pids;
    capture->members.awaits_exec = capture->launch != NULL;
    for (size_t i = 0; i < pids->count; i++)
        if (!sprof_members_add(&capture->members, pids->items[i]))
            return sprof_out_of_memory(error);
    char *cgroup = sprof_cgroup_around(capture->launch ? pids : target_ids(&capture->attached));
    if (cgroup && sprof_cpu_events_try(&capture->plan, cgroup) == 0)
        capture->cpu_events.cgroup = cgroup;
    else
        free(cgroup);
    return open_cpu_events(capture, error) &&
           (account_for_tasks(capture) || sprof_out_of_memory(error));
}

/* They are read from /proc at the start, since they may have gone when their samples are read. */
static bool list_residents(struct sprof_capture *capture, char *folder)
{
    sprof_id_list *pids = &capture->attached.pids;
    if (!sprof_cgroup_processes(folder, pids))
        return false;
    for (size_t i = 0; i < pids->count; i++)
        if (!sprof_members_add_running(&capture->members, pids->items[i]))
            return false;
    return true;
}

static bool open_on_cgroup(struct sprof_capture *capture, const char *name,
                           struct sprof_error *error)
{
    char *folder = capture->cpu_events.cgroup = sprof_cgroup_named(name, error);
    if (!folder)
        return false;
    int refusal = sprof_cpu_events_try(&capture->plan, folder);
    if (refusal != 0) {
        sprof_explain_cgroup_refusal(folder, refusal, error);
        return false;
    }
    return open_cpu_events(capture, error) &&
           ((sprof_accounts_follow_cgroup(&capture->accounts, folder) &&
             list_residents(capture, folder)) ||
            sprof_out_of_memory(error));
}

static bool open_on_everything(struct sprof_capture *capture, struct sprof_error *error)
{
    if (sprof_is_in_pid_namespace() &&
        !sprof_run_note(capture->run, "processes outside sprof's PID namespace are left out"))
        return sprof_out_of_memory(error);
    return open_cpu_events(capture, error) &&
           (sprof_accounts_follow_cpus(&capture->accounts, &capture->cpu_events.wanted) ||
            sprof_out_of_memory(error));
}

bool sprof_scope_open(struct sprof_capture *capture, const struct sprof_record_options *options,
                      struct sprof_error *error)
{
    if (!sprof_run_set_property(capture->run, SPROF_PROPERTY_SCOPE,
                                capture->on_cpus ? "cpu" : "thread"))
        return sprof_out_of_memory(error);
    if (!capture->on_cpus)
        return open_on_threads(capture, error);
    sprof_members_init(&capture->members, sprof_target_is_wide(options), &capture->attached.tids);
    if (!sprof_cpus_choose(options->cpus, &capture->plan.cpus, &capture->cpu_events.wanted,
                           capture->run, error))
        return false;
    if (options->cgroup)
        return open_on_cgroup(capture, options->cgroup, error);
    return capture->members.takes_all ? open_on_everything(capture, error)
                                      : open_around_tasks(capture, error);
}
