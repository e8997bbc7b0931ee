#include "capture/capture.h"

#include <math.h>
#include <poll.h>
#include <unistd.h>

#include "capture/copies.h"
#include "capture/governor.h"
#include "capture/lineage.h"
#include "capture/members.h"
#include "capture/overlap.h"
#include "capture/ring_source.h"
#include "capture/tally.h"
#include "event/attr.h"
#include "target/cpu_list.h"
#include "target/namespaces.h"

#define GLANCE_INTERVAL_NS (50 * SPROF_NS_PER_MS)
#define SURVEY_INTERVAL_NS SPROF_NS_PER_S

static const double NEARLY_FULL = 0.75;

enum {
    /* A read takes a microsecond or so. */
    READS_A_REFRESH = 512,
    /* Looking at the threads' affinities takes a part in this many of a CPU, or is done once a
     * second. */
    AFFINITY_SPACING = 500,
    /* Likewise for a glance, for which the kernel goes through all of a process's threads. */
    GLANCE_SPACING = 500
};

/* The first of the watches; the sources follow. */
enum {
    WATCH_COMMAND,
    WATCH_TASKS,
    WATCH_FIRST_EXIT,
    WATCH_CALLER,
    WATCH_FIRST_SOURCE
};

struct sprof_capture {
    struct sprof_run *run;
    struct sprof_collector *collector;
    struct sprof_target target;
    struct sprof_accounts accounts;
    struct sprof_event_set set;

    struct sprof_dispatcher dispatcher;
    struct sprof_ring_source rings;
    struct sprof_copies copies;
    struct sprof_members members;
    struct sprof_governor governor;
    struct sprof_overlap overlap;
    struct sprof_lineage lineage;

    SPROF_VEC(struct pollfd) watches;
    bool command_ended;
    double most_fullness;
    uint64_t drained_ns;
    uint64_t glance_due_ns;
    uint64_t survey_due_ns;
    uint64_t affinity_due_ns;
    int first_exit_fd; /* for trackers on CPUs: readable when the first process given has ended */
};

bool sprof_capture_add_source(struct sprof_capture *capture, struct sprof_source source)
{
    return sprof_dispatcher_add_source(&capture->dispatcher, source) &&
           sprof_vec_resize(&capture->watches,
                            WATCH_FIRST_SOURCE + capture->dispatcher.inputs.count);
}

bool sprof_capture_add_filter(struct sprof_capture *capture, struct sprof_filter filter)
{
    return sprof_dispatcher_add_filter(&capture->dispatcher, filter);
}

static enum sprof_disposal check_role(void *context, struct sprof_event_record *taken,
                                      struct sprof_error *error)
{
    (void)error;
    const struct sprof_run *run = context;
    return taken->record.type == PERF_RECORD_SAMPLE &&
                   sprof_event_role(&run->events[taken->event]) == SPROF_ROLE_COUNTED
               ? SPROF_COUNT
               : SPROF_KEEP;
}

static bool add_own_filters(struct sprof_capture *capture)
{
    const struct sprof_setup *setup = &capture->set.setup;
    const struct {
        bool is_needed;
        struct sprof_filter filter;
    } filters[] = {
        {setup->copies_by_bpf, sprof_copies_filter(&capture->copies)},
        {setup->trackers_on_cpus, sprof_members_filter(&capture->members)},
        {capture->governor.pacer != NULL, sprof_governor_filter(&capture->governor)},
        {capture->set.attached.may_overlap, sprof_overlap_filter(&capture->overlap)},
        {setup->timers_on_cpus, {capture->run, check_role}},
        {true, sprof_lineage_filter(&capture->lineage)},
    };
    for (size_t i = 0; i < SPROF_COUNT_OF(filters); i++)
        if (filters[i].is_needed && !sprof_capture_add_filter(capture, filters[i].filter))
            return false;
    return true;
}

/* False when memory runs out. */
static bool follow_target(struct sprof_capture *capture)
{
    const struct sprof_event_set *set = &capture->set;
    sprof_overlap_init(&capture->overlap);
    if (set->setup.trackers_on_cpus && capture->target.kind == SPROF_TARGET_PROCESSES)
        capture->first_exit_fd = sprof_open_pidfd(capture->target.pids.items[0]);
    return sprof_accounts_follow(&capture->accounts, &capture->target, &set->cpu_events.wanted) &&
           (!set->setup.trackers_on_cpus ||
            sprof_members_init(&capture->members, &capture->target, set->setup.filters_by_bpf)) &&
           sprof_lineage_init(&capture->lineage, &capture->target, &capture->accounts,
                              set->setup.filters_by_bpf ? set->bpf : NULL) &&
           sprof_capture_add_source(capture, sprof_ring_source(&capture->rings)) &&
           add_own_filters(capture);
}

static bool open_events(struct sprof_capture *capture, const struct sprof_record_options *options,
                        const struct sprof_launch *launch, struct sprof_error *error)
{
    struct sprof_run *run = capture->run;
    struct sprof_event_set *set = &capture->set;
    if (!sprof_check_own_procfs(error) ||
        !sprof_target_find(&capture->target, options, launch, run, error) ||
        !sprof_event_set_prepare(set, &capture->target, options, run, error))
        return false;
    sprof_tally_set(&run->tallies[SPROF_RUN_START_NS], sprof_clock_ns(SPROF_SAMPLE_CLOCK));
    sprof_tally_set(&run->tallies[SPROF_RUN_WALL_START_NS], sprof_clock_ns(CLOCK_REALTIME));
    sprof_tally_set(&run->tallies[SPROF_RUN_LOST], 0);
    sprof_tally_set(&run->tallies[SPROF_RUN_DROPPED], 0);
    if (!sprof_ring_source_open(&capture->rings, &set->counters, error) ||
        !sprof_event_set_open(set, &capture->target, error) ||
        !sprof_governor_start(&capture->governor, set, error))
        return false;
    capture->survey_due_ns = sprof_clock_ns(SPROF_SAMPLE_CLOCK) + SURVEY_INTERVAL_NS;
    return follow_target(capture) || sprof_out_of_memory(error);
}

struct sprof_capture *sprof_capture_open(const struct sprof_record_options *options,
                                         const struct sprof_launch *launch, struct sprof_run *run,
                                         struct sprof_error *error)
{
    struct sprof_capture *capture = calloc(1, sizeof(*capture));
    if (!capture) {
        sprof_out_of_memory(error);
        return NULL;
    }
    capture->run = run;
    capture->first_exit_fd = -1;
    if (open_events(capture, options, launch, error))
        return capture;
    sprof_capture_free(capture);
    return NULL;
}

void sprof_capture_free(struct sprof_capture *capture)
{
    if (!capture)
        return;
    sprof_dispatcher_stop(&capture->dispatcher);
    sprof_dispatcher_clear(&capture->dispatcher);
    sprof_governor_close(&capture->governor);
    sprof_ring_source_close(&capture->rings);
    sprof_event_set_close(&capture->set);
    sprof_copies_clear(&capture->copies);
    sprof_members_clear(&capture->members);
    sprof_overlap_clear(&capture->overlap);
    sprof_lineage_clear(&capture->lineage);
    sprof_accounts_clear(&capture->accounts);
    sprof_target_clear(&capture->target);
    sprof_vec_free(&capture->watches);
    if (capture->first_exit_fd >= 0)
        close(capture->first_exit_fd);
    free(capture);
}

const struct sprof_target *sprof_capture_target(const struct sprof_capture *capture)
{
    return &capture->target;
}

bool sprof_capture_kernel_copies_stacks(const struct sprof_capture *capture)
{
    return capture->set.setup.first_copy_size > 0 && !capture->set.setup.copies_by_bpf;
}

bool sprof_capture_start(struct sprof_capture *capture, struct sprof_collector *collector,
                         struct sprof_error *error)
{
    const struct sprof_target *target = &capture->target;
    capture->collector = capture->members.collector = collector;
    for (size_t i = 0; target->kind != SPROF_TARGET_COMMAND && i < target->pids.count; i++)
        if (!sprof_collector_scan(collector, target->pids.items[i], error))
            return false;
    const struct sprof_attached *attached = &capture->set.attached;
    for (size_t i = 0; i < attached->names.count; i++) {
        const struct sprof_thread_name *name = &attached->names.items[i];
        const struct sprof_record record = {
            .type = PERF_RECORD_COMM, .pid = name->pid, .tid = name->tid, .comm = name->text};
        if (!sprof_collector_take(collector, &record, SPROF_TRACKER, error))
            return false;
    }
    return true;
}

/* Looks for changes to the machine that no record tells of. */
static void survey(struct sprof_capture *capture, uint64_t now_ns)
{
    if (now_ns < capture->survey_due_ns)
        return;
    capture->survey_due_ns = now_ns + SURVEY_INTERVAL_NS;
    sprof_cpus_note_newcomers(&capture->set.plan.cpus, capture->run);
    sprof_cpu_events_revive(&capture->set.cpu_events);
    if (capture->set.setup.trackers_on_cpus)
        sprof_members_sweep(&capture->members, capture->drained_ns, true);
}

/* A target that is not our child can vanish with its accounts. Where trackers keep its time, they
 * are needed only for the split into user and kernel time, for which a reading at each flush will
 * do after the first. False when it is too early for another glance. */
static bool glance(struct sprof_capture *capture, uint64_t now_ns)
{
    if (now_ns < capture->glance_due_ns)
        return false;
    uint64_t start_ns = sprof_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    bool is_early = now_ns - capture->run->tallies[SPROF_RUN_START_NS].value < SPROF_NS_PER_S;
    if (!sprof_trusts_time_keeper(&capture->set) ||
        (is_early && capture->target.kind != SPROF_TARGET_COMMAND))
        sprof_accounts_glance(&capture->accounts);
    uint64_t spacing_ns = (sprof_clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns) * GLANCE_SPACING;
    capture->glance_due_ns =
        now_ns + SPROF_MIN(SPROF_MAX(spacing_ns, GLANCE_INTERVAL_NS), SURVEY_INTERVAL_NS);
    return true;
}

/* Events on CPUs never hang up, so the target has to be looked for. */
static bool members_live(struct sprof_capture *capture)
{
    const struct sprof_target *target = &capture->target;
    if (sprof_target_is_wide(target->kind))
        return !target->cgroup || access(target->cgroup, F_OK) == 0;
    return sprof_members_sweep(&capture->members, capture->drained_ns, false);
}

static bool tasks_live(struct sprof_capture *capture, bool some_ended, bool may_look)
{
    if (capture->set.setup.trackers_on_cpus)
        return !(may_look || some_ended) || members_live(capture);
    if (some_ended)
        sprof_counters_skip_ended(&capture->set.counters);
    return sprof_counters_live_fd(&capture->set.counters) >= 0;
}

static void poll_watches(struct sprof_capture *capture, int wake_fd, uint64_t timeout_ns)
{
    const struct sprof_launch *launch = capture->target.launch;
    bool awaits_command = launch && !capture->command_ended;
    bool awaits_tasks = !awaits_command || capture->target.kind != SPROF_TARGET_COMMAND;
    struct pollfd *watches = capture->watches.items;
    for (size_t i = 0; i < capture->watches.count; i++)
        watches[i] = (struct pollfd){.fd = -1, .events = POLLIN};
    if (awaits_command)
        watches[WATCH_COMMAND].fd = launch->exit_fd;
    if (awaits_tasks)
        watches[WATCH_TASKS].fd = sprof_counters_live_fd(&capture->set.counters);
    watches[WATCH_FIRST_EXIT].fd = capture->first_exit_fd;
    watches[WATCH_CALLER].fd = wake_fd;
    for (size_t i = 0; i < capture->dispatcher.inputs.count; i++) {
        const struct sprof_source *source = &capture->dispatcher.inputs.items[i].source;
        watches[WATCH_FIRST_SOURCE + i].fd = source->fd(source->context);
    }
    struct timespec timeout = sprof_ns_timespec(timeout_ns);
    ppoll(watches, capture->watches.count, &timeout, NULL);
}

enum sprof_target_state sprof_capture_wait(struct sprof_capture *capture, int wake_fd,
                                           uint64_t timeout_ns)
{
    uint64_t patience_ns =
        sprof_governor_patience_ns(&capture->governor, sprof_clock_ns(SPROF_SAMPLE_CLOCK));
    poll_watches(capture, wake_fd, SPROF_MIN(timeout_ns, patience_ns));
    uint64_t now_ns = sprof_clock_ns(SPROF_SAMPLE_CLOCK);
    survey(capture, now_ns);
    /* Its accounts can be read until its parent has waited for it. */
    if (capture->watches.items[WATCH_FIRST_EXIT].revents != 0) {
        close(capture->first_exit_fd);
        capture->first_exit_fd = -1;
        capture->glance_due_ns = 0;
    }
    bool may_look = glance(capture, now_ns);

    const struct sprof_launch *launch = capture->target.launch;
    const struct pollfd *command = &capture->watches.items[WATCH_COMMAND];
    bool command_is_target = capture->target.kind == SPROF_TARGET_COMMAND;
    bool some_ended = capture->watches.items[WATCH_TASKS].revents & POLLHUP;
    if (launch && !capture->command_ended) {
        capture->command_ended =
            command->fd >= 0 ? command->revents != 0 : sprof_launch_has_ended(launch);
        if (command_is_target && !capture->command_ended)
            return SPROF_TARGET_RUNS;
        some_ended |= capture->command_ended;
    }
    if ((capture->command_ended && !command_is_target) ||
        !tasks_live(capture, some_ended, may_look))
        return SPROF_TARGET_ENDED;
    return command_is_target ? SPROF_TARGET_LEFT_CHILDREN : SPROF_TARGET_RUNS;
}

static bool hand_over(struct sprof_capture *capture, uint64_t horizon_ns, struct sprof_error *error)
{
    capture->most_fullness = fmax(capture->most_fullness, sprof_capture_fullness(capture));
    if (!sprof_dispatcher_drain(&capture->dispatcher, horizon_ns, capture->collector, error))
        return false;
    capture->drained_ns = horizon_ns;
    return !capture->members.met_forbidden ||
           sprof_run_note(capture->run,
                          "the mappings of other users' processes are out of reach, "
                          "so their code has no names; CAP_SYS_PTRACE allows reading them") ||
           sprof_out_of_memory(error);
}

/* The target may be given more CPUs, and its children may take others. */
static bool follow_affinity(struct sprof_capture *capture, uint64_t now_ns,
                            struct sprof_error *error)
{
    struct sprof_cpu_events *events = &capture->set.cpu_events;
    if (!capture->set.setup.filters_by_bpf || now_ns < capture->affinity_due_ns ||
        events->wanted.count == capture->set.plan.cpus.count)
        return true;
    uint64_t start_ns = sprof_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    sprof_id_list pids = {0};
    sprof_cpu_list usable = {0};
    bool followed =
        (sprof_accounts_list(&capture->accounts, &pids) || sprof_out_of_memory(error)) &&
        sprof_usable_cpus(&pids, &capture->set.plan.cpus, &usable, error) &&
        sprof_cpu_events_add_cpus(events, &usable, error);
    sprof_vec_free(&pids);
    sprof_vec_free(&usable);
    uint64_t spacing_ns = (sprof_clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns) * AFFINITY_SPACING;
    capture->affinity_due_ns = now_ns + SPROF_MIN(spacing_ns, SURVEY_INTERVAL_NS);
    return followed;
}

bool sprof_capture_drain(struct sprof_capture *capture, uint64_t horizon_ns,
                         struct sprof_error *error)
{
    if (!hand_over(capture, horizon_ns, error) || !follow_affinity(capture, horizon_ns, error))
        return false;
    sprof_cpu_events_dither(&capture->set.cpu_events);
    return sprof_governor_steer(&capture->governor, horizon_ns,
                                sprof_collector_stack_counts(capture->collector)) ||
           sprof_out_of_memory(error);
}

double sprof_capture_fullness(const struct sprof_capture *capture)
{
    const struct sprof_cpu_rings *rings = &capture->set.rings;
    double fullness = 0;
    for (size_t i = 0; i < rings->rings.count; i++) {
        double one = sprof_ring_fullness(&rings->rings.items[i]);
        fullness = SPROF_MAX(fullness, one);
    }
    return fullness;
}

uint64_t sprof_capture_last_mapping_ns(const struct sprof_capture *capture)
{
    return capture->lineage.last_mapping_ns;
}

static void tally(struct sprof_capture *capture, struct sprof_cpu_use charged, size_t most_reads)
{
    sprof_counters_read(&capture->set.counters, most_reads);
    sprof_probes_note_gaps(&capture->set.probes);
    const struct sprof_tally_input input = {
        .target = &capture->target,
        .set = &capture->set,
        .weights = capture->dispatcher.weights,
        .charged = charged,
        .overhead = sprof_dispatcher_overhead(&capture->dispatcher),
        .announced_lost = capture->rings.announced_lost,
        .ring_was_full = capture->most_fullness >= NEARLY_FULL,
        .new_tasks_in_bursts = capture->governor.tasks_in_bursts,
        .new_tasks = capture->lineage.new_tasks,
        .some_left_events = sprof_map_count(&capture->lineage.left_processes) > 0,
        .used_bursts = capture->governor.used_bursts};
    sprof_update_tallies(capture->run, &input);
}

void sprof_capture_refresh_tallies(struct sprof_capture *capture, bool exact)
{
    tally(capture, sprof_accounts_update(&capture->accounts), exact ? SIZE_MAX : READS_A_REFRESH);
}

bool sprof_capture_finish(struct sprof_capture *capture, struct sprof_error *error)
{
    sprof_dispatcher_stop(&capture->dispatcher);
    sprof_pacer_stop(capture->governor.pacer);
    sprof_counters_disable(&capture->set.counters);
    /* Before the drain, while an ended target may still be a zombie and the others have run on
     * for the least time. */
    struct sprof_cpu_use charged = sprof_accounts_update(&capture->accounts);
    sprof_tally_set(&capture->run->tallies[SPROF_RUN_END_NS], sprof_clock_ns(SPROF_SAMPLE_CLOCK));
    bool drained = hand_over(capture, UINT64_MAX, error);
    tally(capture, charged, SIZE_MAX);
    sprof_dispatcher_settle(&capture->dispatcher);
    return drained;
}
