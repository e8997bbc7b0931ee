#include "wall/wall.h"

#include <string.h>

#include "event/describe.h"
#include "support/clock.h"
#include "wall/ledger.h"

enum {
    /* A look costs several times what a CPU sample does. */
    CPU_SAMPLES_A_LOOK = 2,
    MOST_LOOKS_A_SECOND = 5000
};

struct sprof_wall {
    struct sprof_run *run;
    uint64_t frequency;
    uint32_t event;
    uint32_t clock_event;
    bool follows_new_threads;
    struct sprof_collector *collector;
    struct sprof_poller *poller;
    struct sprof_ledger ledger;

    sprof_look_list looks;
    size_t next_look;
    uint64_t horizon_ns;
};

bool sprof_wall_check(const struct sprof_record_options *options, struct sprof_error *error)
{
    if (options->wall && options->cpus)
        return sprof_fail(error,
                          "--wall cannot be limited with -C: a thread that waits has no CPU");
    return !options->wall || options->branches != SPROF_BRANCHES_STEP ||
           sprof_fail(error, "--wall would count the stops of --branches step as waiting; give one "
                             "of the two");
}

static bool collect(void *context, const struct sprof_record *sample, struct sprof_error *error)
{
    const struct sprof_wall *wall = context;
    return sprof_collector_take(wall->collector, sample, wall->event, error);
}

struct sprof_wall *sprof_wall_new(const struct sprof_record_options *options,
                                  struct sprof_error *error)
{
    uint64_t cpu_hz = options->frequency ? options->frequency : SPROF_DEFAULT_FREQUENCY;
    uint64_t frequency = SPROF_MIN(SPROF_MAX(cpu_hz / CPU_SAMPLES_A_LOOK, 1), MOST_LOOKS_A_SECOND);
    uint64_t tick_ns = SPROF_NS_PER_S / frequency;
    struct sprof_wall *wall = calloc(1, sizeof(*wall));
    if (!wall) {
        sprof_out_of_memory(error);
        return NULL;
    }
    *wall = (struct sprof_wall){.frequency = frequency,
                                .poller = sprof_poller_new(tick_ns, options->max_callers > 0),
                                .ledger = {.context = wall, .emit = collect, .tick_ns = tick_ns}};
    if (wall->poller)
        return wall;
    sprof_error_set(error, "cannot start the wall clock: %m");
    sprof_wall_free(wall);
    return NULL;
}

bool sprof_wall_add_event(struct sprof_wall *wall, struct sprof_run *run)
{
    wall->run = run;
    wall->event = run->event_count;
    while (sprof_event_unit(&run->events[wall->clock_event]) != SPROF_UNIT_CPU_NS)
        wall->clock_event++;
    const struct sprof_event event = sprof_describe_wall_clock(wall->frequency);
    return sprof_run_add_event(run, &event);
}

static void drop_taken_looks(struct sprof_wall *wall)
{
    sprof_look_list *looks = &wall->looks;
    for (size_t i = 0; i < wall->next_look; i++)
        free(looks->items[i].wait);
    looks->count -= wall->next_look;
    if (looks->count > 0)
        memmove(looks->items, looks->items + wall->next_look, looks->count * sizeof(*looks->items));
    wall->next_look = 0;
}

void sprof_wall_free(struct sprof_wall *wall)
{
    if (!wall)
        return;
    sprof_poller_dismiss(wall->poller);
    wall->next_look = wall->looks.count;
    drop_taken_looks(wall);
    sprof_vec_free(&wall->looks);
    sprof_ledger_clear(&wall->ledger);
    free(wall);
}

/* False when memory runs out. */
static bool follow_thread(struct sprof_wall *wall, int32_t pid, int32_t tid,
                          struct sprof_arrival arrival)
{
    bool is_new;
    return tid <= 0 || (sprof_ledger_open(&wall->ledger, pid, tid, arrival, &is_new) &&
                        (!is_new || sprof_poller_tell(wall->poller, SPROF_ROSTER_ADD, pid, tid)));
}

static bool follow_process(struct sprof_wall *wall, int32_t pid, struct sprof_arrival arrival,
                           struct sprof_error *error)
{
    sprof_id_list tids = {0};
    bool is_followed = sprof_list_threads(pid, &tids, error);
    for (size_t i = 0; is_followed && i < tids.count; i++)
        is_followed =
            follow_thread(wall, pid, tids.items[i], arrival) || sprof_out_of_memory(error);
    sprof_vec_free(&tids);
    return is_followed;
}

bool sprof_wall_start(struct sprof_wall *wall, const struct sprof_target *target,
                      struct sprof_collector *collector, struct sprof_error *error)
{
    wall->collector = collector;
    wall->follows_new_threads = target->kind != SPROF_TARGET_THREADS;
    /* Threads that were there already lived through the setting up too. */
    struct sprof_arrival start = {wall->run->tallies[SPROF_RUN_START_NS].value, false};
    if (target->kind == SPROF_TARGET_COMMAND)
        start = (struct sprof_arrival){sprof_clock_ns(CLOCK_MONOTONIC), true};
    for (size_t i = 0; wall->follows_new_threads && i < target->pids.count; i++)
        if (!follow_process(wall, target->pids.items[i], start, error))
            return false;
    for (size_t i = 0; i < target->tids.count; i++) {
        int32_t tid = target->tids.items[i];
        if (!follow_thread(wall, sprof_procfs_process_of(tid), tid, start))
            return sprof_out_of_memory(error);
    }
    int cause = sprof_poller_start(wall->poller, start.time_ns);
    return cause == 0 || sprof_fail(error, "cannot start a thread: %s", strerror(cause));
}

static int poller_fd(void *context)
{
    const struct sprof_wall *wall = context;
    return sprof_poller_fd(wall->poller);
}

static bool take_looks(void *context, uint64_t horizon_ns, struct sprof_error *error)
{
    struct sprof_wall *wall = context;
    /* The poller goes on during the last drain. */
    wall->horizon_ns = SPROF_MIN(horizon_ns, wall->run->tallies[SPROF_RUN_END_NS].value);
    if (!sprof_poller_take(wall->poller, &wall->looks))
        return sprof_out_of_memory(error);
    return !sprof_poller_met_forbidden(wall->poller) ||
           sprof_run_note(wall->run,
                          "some waits have a state but no stack, and \"lock\" then takes in idle "
                          "waits on conditions: stacks take the right to ptrace, so record as "
                          "root, let sprof start the program, or set kernel.yama.ptrace_scope=0") ||
           sprof_out_of_memory(error);
}

/* A record of no type keeps the look's place among the others. */
static bool next(void *context, struct sprof_event_record *taken)
{
    struct sprof_wall *wall = context;
    if (wall->next_look == wall->looks.count ||
        wall->looks.items[wall->next_look].time_ns > wall->horizon_ns)
        return false;
    const struct sprof_look *look = &wall->looks.items[wall->next_look++];
    *taken = (struct sprof_event_record){
        .record = {.pid = look->pid, .tid = look->tid, .time_ns = look->time_ns},
        .event = wall->event};
    return true;
}

struct sprof_source sprof_wall_source(struct sprof_wall *wall)
{
    return (struct sprof_source){
        .context = wall, .fd = poller_fd, .begin = take_looks, .next = next};
}

void sprof_wall_drained(struct sprof_wall *wall)
{
    drop_taken_looks(wall);
    sprof_poller_catch_up(wall->poller, wall->horizon_ns);
}

/* The sample is collected here, so that those of the wall clock can share its stack. */
static bool take_cpu_sample(struct sprof_wall *wall, const struct sprof_record *sample,
                            struct sprof_error *error)
{
    /* In the kernel a thread runs on after the record of its exit. */
    bool is_alive = (sample->misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_KERNEL;
    const struct sprof_arrival met_now = {sample->time_ns, false};
    return (!is_alive || follow_thread(wall, sample->pid, sample->tid, met_now) ||
            sprof_out_of_memory(error)) &&
           sprof_collector_take(wall->collector, sample, wall->clock_event, error) &&
           sprof_ledger_take_running(&wall->ledger, sample, error);
}

static bool take_other(struct sprof_wall *wall, const struct sprof_event_record *taken,
                       struct sprof_error *error)
{
    const struct sprof_record *record = &taken->record;
    const struct sprof_arrival born_now = {record->time_ns, true};
    if (taken->event == wall->event) {
        struct sprof_look *look = &wall->looks.items[wall->next_look - 1];
        look->time_ns = record->time_ns;
        return sprof_ledger_take_look(&wall->ledger, look, error);
    }
    switch (record->type) {
    case PERF_RECORD_FORK:
        return !wall->follows_new_threads ||
               follow_thread(wall, record->pid, record->tid, born_now) ||
               sprof_out_of_memory(error);
    case PERF_RECORD_COMM:
        if (!(record->misc & PERF_RECORD_MISC_COMM_EXEC))
            return true;
        if (!sprof_ledger_take_exec(&wall->ledger, record->pid, record->time_ns, error))
            return false;
        return (sprof_poller_tell(wall->poller, SPROF_ROSTER_EXEC, record->pid, record->tid) &&
                follow_thread(wall, record->pid, record->tid, born_now)) ||
               sprof_out_of_memory(error);
    case PERF_RECORD_EXIT:
        return sprof_ledger_close(&wall->ledger, record->tid, record->time_ns, error);
    default:
        return true;
    }
}

static enum sprof_disposal check(void *context, struct sprof_event_record *taken,
                                 struct sprof_error *error)
{
    struct sprof_wall *wall = context;
    if (taken->record.type == PERF_RECORD_SAMPLE && taken->event == wall->clock_event)
        return take_cpu_sample(wall, &taken->record, error) ? SPROF_COUNT : SPROF_FILTER_FAILED;
    return take_other(wall, taken, error) ? SPROF_KEEP : SPROF_FILTER_FAILED;
}

struct sprof_filter sprof_wall_filter(struct sprof_wall *wall)
{
    return (struct sprof_filter){wall, check};
}

bool sprof_wall_finish(struct sprof_wall *wall, struct sprof_error *error)
{
    return sprof_ledger_close_all(&wall->ledger, wall->run->tallies[SPROF_RUN_END_NS].value, error);
}
