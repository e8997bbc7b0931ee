#include "collect/collector.h"

#include "collect/branches.h"
#include "collect/data.h"
#include "collect/stacks.h"
#include "collect/sweep.h"
#include "collect/waits.h"
#include "model/catalog_warm.h"
#include "support/clock.h"
#include "support/warm.h"

#define RESCAN_INTERVAL_NS SPROF_NS_PER_S

enum {
    MAX_OPEN_THROTTLES = 65536
};

struct sprof_collector {
    struct sprof_catalog *catalog;
    struct sprof_run *run;
    struct sprof_sink sink;
    struct sprof_host *host;
    bool hides_kernel_skid;
    enum sprof_effort effort;
    struct sprof_sweep sweep;
    uint64_t last_loss_ns;
    uint64_t warmed_ns;
    struct sprof_map throttled_since; /* by stream */
    struct sprof_tasks tasks;
    struct sprof_jit jit;
    struct sprof_locator locator;
    struct sprof_stack_counts stack_counts;
    struct sprof_stack_builder stacks;
    struct sprof_built_stack previous; /* in the builder */
    struct sprof_history_builder histories;
    struct sprof_wait_names wait_names;
};

struct sprof_collector *sprof_collector_new(const struct sprof_collector_options *options,
                                            struct sprof_catalog *catalog, struct sprof_run *run,
                                            struct sprof_sink sink)
{
    struct sprof_collector *collector = calloc(1, sizeof(*collector));
    if (!collector)
        return NULL;
    collector->catalog = catalog;
    collector->run = run;
    collector->sink = sink;
    collector->host = options->host;
    collector->hides_kernel_skid = options->hides_kernel_skid;
    collector->throttled_since = SPROF_MAP_OF(uint64_t);
    sprof_tasks_init(&collector->tasks, options->host);
    collector->tasks.keeps_data_maps = options->follows_data;
    collector->jit = (struct sprof_jit){.host = options->host, .catalog = catalog, .run = run};
    if (options->host->has_jit_listings)
        collector->locator.jit = &collector->jit;
    collector->histories.locator = &collector->locator;
    collector->histories.saves_memory = options->saves_memory;
    collector->stacks.unwinder = sprof_unwinder_new();
    collector->stacks.foreign = options->foreign;
    collector->stacks.max_callers = options->max_callers;
    if (!collector->stacks.unwinder ||
        !sprof_locator_init(&collector->locator, catalog, &collector->tasks.images)) {
        sprof_collector_free(collector);
        return NULL;
    }
    return collector;
}

void sprof_collector_free(struct sprof_collector *collector)
{
    if (!collector)
        return;
    sprof_jit_clear(&collector->jit);
    sprof_locator_clear(&collector->locator);
    sprof_sweep_clear(&collector->sweep);
    sprof_wait_names_clear(&collector->wait_names);
    sprof_tasks_clear(&collector->tasks);
    free(collector->histories.cache);
    sprof_unwinder_free(collector->stacks.unwinder);
    sprof_map_clear(&collector->throttled_since);
    free(collector);
}

/* For a process whose mappings nothing has announced, or whose announcements may have been lost. */
static bool needs_scan(const struct sprof_collector *collector,
                       const struct sprof_task_group *group, uint64_t time_ns)
{
    if (group->process.pid <= 0)
        return false;
    if (group->scanned_ns == 0 && group->process.maps_version == 0)
        return true;
    return group->scanned_ns < collector->last_loss_ns &&
           time_ns > group->scanned_ns + RESCAN_INTERVAL_NS;
}

/* A sample that is newer than the last warming is the first of a new batch. */
static void warm_tables(struct sprof_collector *collector, uint64_t sample_ns)
{
    if (sample_ns < collector->warmed_ns)
        return;
    collector->warmed_ns = collector->host->ops.now_ns(collector->host);
    sprof_unwinder_warm(collector->stacks.unwinder);
    sprof_warm(collector->locator.cache, sizeof(collector->locator.cache));
    sprof_catalog_warm(collector->catalog);
}

/* NULL when memory runs out. */
static struct sprof_task *task_of(struct sprof_collector *collector,
                                  const struct sprof_record *record)
{
    struct sprof_task *task = sprof_tasks_get(&collector->tasks, record->pid, record->tid);
    if (!task || !needs_scan(collector, task->group, record->time_ns))
        return task;
    task->group->scanned_ns = record->time_ns;
    if (!collector->host->ops.scan(collector->host, &collector->tasks, record->pid))
        return NULL;
    return sprof_tasks_get(&collector->tasks, record->pid, record->tid);
}

static void build_stack(struct sprof_collector *collector, struct sprof_task *task,
                        const struct sprof_record *record, uint32_t event,
                        struct sprof_built_stack *stack)
{
    bool user_only = collector->hides_kernel_skid &&
                     (collector->run->events[event].flags & SPROF_EVENT_NO_KERNEL);
    sprof_build_stack(&collector->stacks, task, record, user_only, stack);
    /* A wait's copy is not the kernel's. */
    if (record->sample.stack_source != SPROF_FROM_SAMPLE)
        return;
    collector->stack_counts.built++;
    collector->stack_counts.outgrew_copy += stack->user.end == SPROF_STACK_CUT_COPY;
    if (stack->user.end == SPROF_STACK_CUT_PAGE)
        collector->host->ops.probe_cut_stack(collector->host, record, stack->user.missed_slot);
}

static uint32_t intern_access(struct sprof_collector *collector, const struct sprof_task *task,
                              const struct sprof_record *record, struct sprof_sample_data *data)
{
    if (record->sample.data_addr == 0 && record->sample.data_source == 0)
        return SPROF_NO_ATTRIBUTES;
    struct sprof_attributes attributes = {0};
    return sprof_describe_access(&collector->locator, task->group, record, &attributes, data)
               ? sprof_catalog_add_attributes(collector->catalog, &attributes)
               : SPROF_NO_ID;
}

static uint32_t intern_state(struct sprof_collector *collector, const struct sprof_task *task,
                             const struct sprof_raw_sample *sample)
{
    /* A thread that has been woken is still at its wait's place, but no longer in that wait. */
    bool is_held = sample->state != SPROF_STATE_RUNNABLE &&
                   (sample->stack_source == SPROF_FROM_HELD ||
                    sample->stack_source == SPROF_FROM_SAMPLE_AND_HELD);
    struct sprof_attributes attributes = {
        .values = {[SPROF_ATTRIBUTE_STATE] =
                       is_held && task->wait.state ? task->wait.state : sample->state,
                   [SPROF_ATTRIBUTE_DORMANT] = sample->is_dormant}};
    if (is_held && !sprof_describe_global(&collector->locator, &task->group->process,
                                          task->wait.lock, &attributes))
        return SPROF_NO_ID;
    return sprof_catalog_add_attributes(collector->catalog, &attributes);
}

/* Every id of the catalog is made here, just before the sink takes it. `stack` may be NULL. */
static bool emit_sample(struct sprof_collector *collector, struct sprof_task *task,
                        const struct sprof_record *record, uint32_t event,
                        const struct sprof_built_stack *stack, struct sprof_error *error)
{
    collector->jit.birth = task->group->birth;
    collector->jit.time_ns = record->time_ns;
    struct sprof_sample sample = {.time_ns = record->time_ns,
                                  .weight = record->sample.period,
                                  .event = event,
                                  .thread = sprof_task_thread(task, collector->catalog),
                                  .stack =
                                      stack ? sprof_intern_stack(&collector->locator, task, stack)
                                            : sprof_unsampled_stack(&collector->locator),
                                  .cpu = record->cpu,
                                  .exact_ip = record->misc & PERF_RECORD_MISC_EXACT_IP};
    sample.attributes = record->sample.stack_source == SPROF_FROM_SAMPLE
                            ? intern_access(collector, task, record, &sample.data)
                            : intern_state(collector, task, &record->sample);
    uint64_t filter = collector->run->events[event].branch_filter;
    if (sample.thread == SPROF_NO_ID || sample.stack == SPROF_NO_ID ||
        sample.attributes == SPROF_NO_ID ||
        !sprof_build_history(&collector->histories, &task->group->process, filter, &record->sample,
                             &sample))
        return sprof_out_of_memory(error);
    return collector->sink.take(collector->sink.context, &sample, error);
}

static bool take_sample(struct sprof_collector *collector, const struct sprof_record *record,
                        uint32_t event, struct sprof_error *error)
{
    warm_tables(collector, record->time_ns);
    struct sprof_task *task = task_of(collector, record);
    if (!task ||
        !sprof_moved_text_check(&task->group->moved_text, &task->group->process, collector->host,
                                record->tid, record->time_ns) ||
        !sprof_check_data_map(&collector->tasks, task->group, record))
        return sprof_out_of_memory(error);
    const struct sprof_raw_sample *sample = &record->sample;
    struct sprof_built_stack *stack = &collector->previous;
    switch (sample->stack_source) {
    case SPROF_FROM_SAMPLE:
        build_stack(collector, task, record, event, stack);
        break;
    case SPROF_FROM_SAMPLE_AND_HELD:
        build_stack(collector, task, record, event, stack);
        if (!sprof_hold_wait(&collector->wait_names, task, stack, sample))
            return sprof_out_of_memory(error);
        if (sample->period == 0)
            return true;
        break;
    case SPROF_FROM_HELD:
        stack = sprof_held_stack(task, stack) ? stack : NULL;
        break;
    case SPROF_FROM_PREVIOUS:
        break;
    case SPROF_FROM_NOWHERE:
        stack = NULL;
    }
    return emit_sample(collector, task, record, event, stack, error);
}

static bool take_throttle(struct sprof_collector *collector, const struct sprof_record *record,
                          struct sprof_tally *tallies)
{
    struct sprof_map *open = &collector->throttled_since;
    if (record->type == PERF_RECORD_UNTHROTTLE) {
        uint64_t *since = sprof_map_find(open, &record->stream, sizeof(record->stream));
        if (since) {
            /* It restarts at its task's next tick. Any longer, and the task was not running. */
            sprof_tally_add(&tallies[SPROF_EVENT_THROTTLED_NS],
                            SPROF_MIN(record->time_ns - *since, SPROF_LONGEST_TICK_NS));
            sprof_map_remove(open, since);
        }
        return true;
    }
    sprof_tally_add(&tallies[SPROF_EVENT_THROTTLES], 1);
    /* Threads that exit while throttled never close theirs. */
    if (sprof_map_count(open) == MAX_OPEN_THROTTLES)
        sprof_map_clear(open);
    uint64_t *since = sprof_map_put(open, &record->stream, sizeof(record->stream), NULL);
    if (since)
        *since = record->time_ns;
    return since != NULL;
}

static bool take_side_band(struct sprof_collector *collector, const struct sprof_record *record,
                           uint32_t event)
{
    uint32_t mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
    switch (record->type) {
    case PERF_RECORD_MMAP:
        if (mode == PERF_RECORD_MISC_KERNEL)
            return sprof_locator_map_kernel(&collector->locator, &record->mapping);
        return mode == PERF_RECORD_MISC_GUEST_KERNEL ||
               sprof_tasks_apply(&collector->tasks, record);
    case PERF_RECORD_COMM:
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
        return sprof_tasks_apply(&collector->tasks, record);
    case PERF_RECORD_LOST:
        collector->last_loss_ns = record->time_ns;
        sprof_tally_add(&collector->run->tallies[SPROF_RUN_LOST], record->lost);
        return true;
    case PERF_RECORD_LOST_SAMPLES:
        sprof_tally_add(&collector->run->tallies[SPROF_RUN_LOST], record->lost);
        return true;
    case PERF_RECORD_THROTTLE:
    case PERF_RECORD_UNTHROTTLE:
        return event >= collector->run->event_count ||
               take_throttle(collector, record, collector->run->events[event].tallies);
    default:
        return true;
    }
}

bool sprof_collector_take(struct sprof_collector *collector, const struct sprof_record *record,
                          uint32_t event, struct sprof_error *error)
{
    if (record->type != PERF_RECORD_SAMPLE)
        return take_side_band(collector, record, event) || sprof_out_of_memory(error);
    /* Those of waits are few, and later ones depend on them. */
    enum sprof_stack_source source = record->sample.stack_source;
    if (collector->effort != SPROF_EFFORT_DROP ||
        (source != SPROF_FROM_SAMPLE && source != SPROF_FROM_PREVIOUS))
        return take_sample(collector, record, event, error);
    sprof_tally_add(&collector->run->tallies[SPROF_RUN_DROPPED], 1);
    return true;
}

bool sprof_collector_has_exited(const struct sprof_collector *collector, int32_t tid)
{
    const struct sprof_task *task = sprof_map_find(&collector->tasks.threads, &tid, sizeof(tid));
    return task && task->exit_number != 0;
}

void sprof_collector_set_effort(struct sprof_collector *collector, enum sprof_effort effort)
{
    collector->effort = effort;
    collector->stacks.shed_callers = effort == SPROF_EFFORT_SHED ? SPROF_SHED_CALLERS : 0;
}

struct sprof_stack_counts sprof_collector_stack_counts(const struct sprof_collector *collector)
{
    return collector->stack_counts;
}

bool sprof_collector_sweep(struct sprof_collector *collector, struct sprof_error *error)
{
    return sprof_sweep(&collector->sweep, &collector->tasks) || sprof_out_of_memory(error);
}

bool sprof_collector_scan(struct sprof_collector *collector, int32_t pid, struct sprof_error *error)
{
    struct sprof_host *host = collector->host;
    host->ops.probe_waiting_stacks(host, pid);
    return host->ops.scan(host, &collector->tasks, pid) || sprof_out_of_memory(error);
}

bool sprof_collector_save_symbols(struct sprof_collector *collector, bool last,
                                  struct sprof_error *error)
{
    struct sprof_host *host = collector->host;
    return (sprof_jit_save(&collector->jit, last) &&
            host->ops.save_symbols(host, collector->catalog, last)) ||
           sprof_out_of_memory(error);
}

void sprof_collector_finish(struct sprof_collector *collector)
{
    collector->host->ops.finish(collector->host);
}
