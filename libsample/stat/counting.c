#include "sprof/counting.h"

#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "counter/event_set.h"
#include "event/count_plan.h"
#include "event/refusal.h"
#include "record/properties.h"
#include "sprof/output.h"
#include "stat/counts.h"
#include "stat/switches.h"
#include "support/clock.h"
#include "target/accounts.h"
#include "target/namespaces.h"

/* Counters without a ring do not tell when their tasks end. */
#define LOOK_INTERVAL_NS (100 * SPROF_NS_PER_MS)
/* The scheduler's accounts come in ticks, and take in a command's start and end. */
#define ACCOUNTS_SLACK_NS (30 * SPROF_NS_PER_MS)

static const double LEAST_SEEN_SHARE = 0.8;

enum {
    MOST_ATTACHES = 4
};

struct sprof_counting {
    struct sprof_counting_options options;
    struct sprof_run run;
    struct sprof_launch launch;
    struct sprof_target target;
    struct sprof_event_set set;
    struct sprof_accounts accounts;
    SPROF_VEC(struct sprof_event_totals) totals_before; /* empty for a command */
    struct sprof_switch_count switches;
    struct sprof_schedule_stat switches_before;
    uint64_t start_ns;
    size_t ended_count; /* the leading ones of the target's tasks that have ended */
    bool exec_failed;
    struct sprof_counts counts;
};

struct sprof_counting *sprof_counting_new(const struct sprof_counting_options *options,
                                          struct sprof_error *error)
{
    const struct sprof_record_options *record = &options->record;
    if (!sprof_target_check(record, error))
        return NULL;
    if (sprof_target_is_wide(sprof_target_kind_of(record))) {
        sprof_error_set(error, "counting is for a command, processes or threads");
        return NULL;
    }
    struct sprof_counting *counting = calloc(1, sizeof(*counting));
    if (!counting) {
        sprof_out_of_memory(error);
        return NULL;
    }
    counting->options = *options;
    bool owns_stdout = record->output && sprof_output_is_standard(record->output);
    if (!record->command ||
        sprof_launch_hold(&counting->launch, record->command, owns_stdout, 0, error))
        return counting;
    sprof_counting_free(counting);
    return NULL;
}

/* The index among the counts of the switches that are left to the scheduler, or -1. */
static int find_switches(const struct sprof_counting *counting)
{
    const sprof_event_requests *events = &counting->set.plan.events;
    int index = 0;
    for (size_t i = 0; i < events->count; i += sprof_event_part_count(events, i), index++)
        if (sprof_is_left_to_scheduler(&events->items[i]))
            return index;
    return -1;
}

static bool update_switches(struct sprof_counting *counting)
{
    return find_switches(counting) < 0 ||
           sprof_switch_count_update(&counting->switches, &counting->target);
}

/* A thread that starts during an attach may both inherit counters and get its own, and there are
 * no samples to show that. */
static bool open_counters(struct sprof_counting *counting, struct sprof_error *error)
{
    struct sprof_event_set *set = &counting->set;
    for (int attempt = 1;; attempt++) {
        if (!sprof_attach(&set->attached, &counting->target, &set->counters, error))
            return false;
        if (!set->attached.may_overlap)
            return true;
        if (attempt == MOST_ATTACHES)
            break;
        sprof_counters_close(&set->counters);
        sprof_attached_clear(&set->attached);
    }
    return sprof_run_note(&counting->run,
                          "the target kept starting threads or processes during the attach; "
                          "those few may be counted twice") ||
           sprof_out_of_memory(error);
}

/* Attached counters run from when each was opened. False when memory runs out. */
static bool take_baseline(struct sprof_counting *counting)
{
    struct sprof_counters *counters = &counting->set.counters;
    if (!sprof_accounts_follow(&counting->accounts, &counting->target, NULL) ||
        !update_switches(counting))
        return false;
    counting->switches_before = counting->switches.sum;
    if (counting->target.kind == SPROF_TARGET_COMMAND)
        return true;
    sprof_counters_read(counters, SIZE_MAX);
    for (size_t i = 0; i < counters->totals.count; i++)
        if (!sprof_vec_push(&counting->totals_before, counters->totals.items[i]))
            return false;
    return true;
}

bool sprof_counting_start(struct sprof_counting *counting, struct sprof_error *error)
{
    const struct sprof_record_options *options = &counting->options.record;
    struct sprof_run *run = &counting->run;
    struct sprof_launch *launch = options->command ? &counting->launch : NULL;
    if (!sprof_set_properties(run, options))
        return sprof_out_of_memory(error);
    if (!sprof_check_own_procfs(error) ||
        !sprof_target_find(&counting->target, options, launch, run, error) ||
        !sprof_event_set_prepare_counting(&counting->set, &counting->target, &counting->options,
                                          run, error) ||
        !open_counters(counting, error) ||
        !sprof_probes_set(&counting->set.probes, &counting->target, error))
        return false;
    if (!take_baseline(counting))
        return sprof_out_of_memory(error);
    counting->start_ns = sprof_clock_ns(CLOCK_MONOTONIC);
    counting->exec_failed = launch && !sprof_launch_release(launch, error);
    return !counting->exec_failed;
}

static uint64_t elapsed_ns(const struct sprof_counting *counting)
{
    return sprof_clock_ns(CLOCK_MONOTONIC) - counting->start_ns;
}

/* The first attached task that still runs, or 0. */
static int32_t find_live_task(struct sprof_counting *counting)
{
    bool are_threads = counting->target.kind == SPROF_TARGET_THREADS;
    const sprof_id_list *ids = are_threads ? &counting->target.tids : &counting->target.pids;
    for (; counting->ended_count < ids->count; counting->ended_count++) {
        int32_t id = ids->items[counting->ended_count];
        struct sprof_task_stat state;
        if (sprof_procfs_stat(id, are_threads, &state) && !state.has_ended)
            return id;
    }
    return 0;
}

static bool has_ended(struct sprof_counting *counting)
{
    return (counting->launch.pid != 0 && sprof_launch_has_ended(&counting->launch)) ||
           (counting->target.kind != SPROF_TARGET_COMMAND && find_live_task(counting) == 0);
}

static bool is_out_of_time(const struct sprof_counting *counting)
{
    uint64_t duration_ns = counting->options.record.duration_ns;
    return duration_ns != 0 && elapsed_ns(counting) >= duration_ns;
}

/* True if `wake_fd` is readable. */
static bool sleep_for(struct sprof_counting *counting, int wake_fd, uint64_t timeout_ns)
{
    bool is_attached = counting->target.kind != SPROF_TARGET_COMMAND;
    int task_fd = is_attached ? sprof_open_pidfd(find_live_task(counting)) : -1;
    int command_fd = counting->launch.pid != 0 ? counting->launch.exit_fd : -1;
    struct pollfd watches[] = {{wake_fd, POLLIN, 0}, {command_fd, POLLIN, 0}, {task_fd, POLLIN, 0}};
    if (is_attached || command_fd < 0)
        timeout_ns = SPROF_MIN(timeout_ns, LOOK_INTERVAL_NS);
    struct timespec timeout = sprof_ns_timespec(timeout_ns);
    ppoll(watches, SPROF_COUNT_OF(watches), &timeout, NULL);
    if (task_fd >= 0)
        close(task_fd);
    if (is_attached)
        sprof_accounts_glance(&counting->accounts);
    return watches[0].revents != 0;
}

bool sprof_counting_wait(struct sprof_counting *counting, int wake_fd, uint64_t until_ns)
{
    uint64_t duration_ns = counting->options.record.duration_ns;
    if (duration_ns != 0)
        until_ns = SPROF_MIN(until_ns, duration_ns);
    for (bool is_woken = false; !has_ended(counting) && !is_out_of_time(counting);) {
        uint64_t now_ns = elapsed_ns(counting);
        if (is_woken || now_ns >= until_ns)
            return !is_out_of_time(counting);
        is_woken = sleep_for(counting, wake_fd, until_ns - now_ns);
    }
    return false;
}

static void gather(struct sprof_counting *counting)
{
    sprof_counters_read(&counting->set.counters, SIZE_MAX);
    sprof_probes_note_gaps(&counting->set.probes);
    sprof_gather_counts(&counting->set.counters, counting->totals_before.items, &counting->counts);
}

/* The accounts never see children that nobody waits for, so their split may be of little. */
static void split_cpu_time(struct sprof_counts *counts, struct sprof_cpu_use use)
{
    uint64_t charged_ns = use.user_ns + use.kernel_ns;
    counts->kernel_ns = (struct sprof_tally){0};
    if (charged_ns > 0 && 2 * (charged_ns + ACCOUNTS_SLACK_NS) >= counts->cpu_ns)
        sprof_tally_set(&counts->kernel_ns, (uint64_t)((double)counts->cpu_ns *
                                                       (double)use.kernel_ns / (double)charged_ns));
}

static void set_switches(struct sprof_counting *counting, uint64_t sum)
{
    int index = find_switches(counting);
    if (index >= 0)
        sprof_tally_set(&counting->counts.items[index].counted,
                        sum - SPROF_MIN(sum, counting->switches_before.slices));
}

/* /proc keeps nothing of the threads that have ended, so their switches are known only if the rest
 * account for the CPU time. False when memory runs out. */
static bool add_accounts(struct sprof_counting *counting)
{
    split_cpu_time(&counting->counts, sprof_accounts_update(&counting->accounts));
    if (!update_switches(counting))
        return false;
    uint64_t seen_ns = counting->switches.sum.run_ns - counting->switches_before.run_ns;
    if ((double)seen_ns >= LEAST_SEEN_SHARE * (double)counting->counts.cpu_ns)
        set_switches(counting, counting->switches.sum.slices);
    return true;
}

static bool note_switches(struct sprof_counting *counting)
{
    int index = find_switches(counting);
    if (index < 0)
        return true;
    return sprof_run_note(&counting->run, "%s",
                          counting->counts.items[index].counted.known
                              ? "context switches are from /proc, and leave out new processes and "
                                "the threads that have ended"
                              : "cannot count context switches: /proc misses much of this target's "
                                "work, and the event takes " SPROF_KERNEL_REMEDY);
}

const struct sprof_counts *sprof_counting_read(struct sprof_counting *counting)
{
    counting->counts.elapsed_ns = elapsed_ns(counting);
    gather(counting);
    return add_accounts(counting) ? &counting->counts : NULL;
}

static uint64_t timeval_ns(struct timeval time)
{
    return sprof_timespec_ns((struct timespec){time.tv_sec, time.tv_usec * 1000});
}

static const struct sprof_counts *add_usage(struct sprof_counting *counting,
                                            const struct rusage *usage)
{
    struct sprof_counts *counts = &counting->counts;
    struct sprof_cpu_use use = {timeval_ns(usage->ru_utime), timeval_ns(usage->ru_stime), 0};
    split_cpu_time(counts, use);
    set_switches(counting, (uint64_t)(usage->ru_nvcsw + usage->ru_nivcsw));
    uint64_t charged_ns = use.user_ns + use.kernel_ns;
    /* Freeing a process's memory comes after its counters have gone. */
    bool saw_most = charged_ns <= 2 * counts->cpu_ns + ACCOUNTS_SLACK_NS;
    return saw_most || sprof_run_note(&counting->run,
                                      "the counters missed %.2f s of the command's CPU time, as "
                                      "they do in a set-user-ID program",
                                      (double)(charged_ns - counts->cpu_ns) / SPROF_NS_PER_S)
               ? counts
               : NULL;
}

static enum sprof_ending_kind find_ending(struct sprof_counting *counting, bool is_interrupted,
                                          int *code)
{
    bool is_launched = counting->target.kind == SPROF_TARGET_COMMAND;
    if (is_interrupted)
        return is_launched ? SPROF_ENDING_UNFINISHED_AT_INTERRUPT : SPROF_ENDING_INTERRUPT;
    if (counting->launch.pid != 0 && sprof_launch_has_ended(&counting->launch))
        return sprof_launch_ending(&counting->launch, code);
    if (has_ended(counting))
        return SPROF_ENDING_TARGET_ENDED;
    return is_launched ? SPROF_ENDING_UNFINISHED_AT_DURATION : SPROF_ENDING_DURATION;
}

const struct sprof_counts *sprof_counting_finish(struct sprof_counting *counting,
                                                 bool is_interrupted)
{
    counting->counts.elapsed_ns = elapsed_ns(counting);
    sprof_counters_disable(&counting->set.counters);
    gather(counting);
    int code = 0;
    enum sprof_ending_kind ending = find_ending(counting, is_interrupted, &code);
    sprof_tally_set(&counting->run.tallies[SPROF_RUN_ENDING], ending);
    sprof_tally_set(&counting->run.tallies[SPROF_RUN_ENDING_CODE], (uint64_t)code);
    struct rusage usage;
    bool has_usage = counting->target.kind == SPROF_TARGET_COMMAND &&
                     sprof_launch_usage(&counting->launch, &usage);
    if (has_usage)
        return add_usage(counting, &usage);
    return add_accounts(counting) && note_switches(counting) ? &counting->counts : NULL;
}

const struct sprof_run *sprof_counting_run(const struct sprof_counting *counting)
{
    return &counting->run;
}

int32_t sprof_counting_command_pid(const struct sprof_counting *counting)
{
    return counting->launch.pid;
}

bool sprof_counting_exec_failed(const struct sprof_counting *counting)
{
    return counting->exec_failed;
}

void sprof_counting_free(struct sprof_counting *counting)
{
    if (!counting)
        return;
    sprof_event_set_close(&counting->set);
    sprof_launch_close(&counting->launch);
    sprof_accounts_clear(&counting->accounts);
    sprof_target_clear(&counting->target);
    sprof_vec_free(&counting->totals_before);
    sprof_map_clear(&counting->switches.by_thread);
    sprof_run_clear(&counting->run);
    free(counting);
}
