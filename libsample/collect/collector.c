#include "collect/collector.h"

#include "cache/keeper.h"
#include "collect/branches.h"
#include "collect/kernel_names.h"
#include "collect/stack_pages.h"
#include "collect/stacks.h"
#include "collect/sweep.h"
#include "model/catalog_warm.h"
#include "process/scan.h"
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
    bool live;
    enum sprof_effort effort;
    struct sprof_sweep sweep;
    uint64_t last_loss_ns;
    uint64_t warmed_ns;
    struct sprof_map throttled_since; /* by stream */
    struct sprof_tasks tasks;
    struct sprof_kernel_names kernel_names;
    struct sprof_jit jit;
    struct sprof_locator locator;
    struct sprof_stack_builder stacks;
    struct sprof_history_builder histories;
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
    collector->live = options->live;
    collector->throttled_since = SPROF_MAP_OF(uint64_t);
    sprof_tasks_init(&collector->tasks, options->live, options->symfs);
    collector->jit = (struct sprof_jit){
        .options = {options->live, options->symfs, options->live || options->is_monotonic},
        .catalog = catalog,
        .run = run};
    if (!options->symfs && options->is_local)
        collector->jit.options.root = "/";
    if (options->live || collector->jit.options.root)
        collector->locator.jit = &collector->jit;
    collector->histories.locator = &collector->locator;
    collector->stacks.locator = &collector->locator;
    collector->stacks.unwinder = sprof_unwinder_new();
    collector->stacks.foreign = options->foreign;
    collector->stacks.max_callers = options->max_callers;
    collector->tasks.images.no_cache = collector->kernel_names.no_cache = options->no_cache;
    collector->locator.keeper = options->live ? sprof_keeper_new(options->no_cache, run) : NULL;
    if (!collector->stacks.unwinder || (options->live && !collector->locator.keeper) ||
        !sprof_locator_init(&collector->locator, catalog, run, &collector->tasks.images)) {
        sprof_collector_free(collector);
        return NULL;
    }
    collector->kernel_names.boot = collector->locator.kernel_image->module.generation;
    return collector;
}

void sprof_collector_free(struct sprof_collector *collector)
{
    if (!collector)
        return;
    sprof_keeper_free(collector->locator.keeper);
    sprof_kernel_names_clear(&collector->kernel_names);
    sprof_jit_clear(&collector->jit);
    sprof_locator_clear(&collector->locator);
    sprof_sweep_clear(&collector->sweep);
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
    if (!collector->live || group->process.pid <= 0)
        return false;
    if (group->scanned_ns == 0 && group->process.maps_version == 0)
        return true;
    return group->scanned_ns < collector->last_loss_ns &&
           time_ns > group->scanned_ns + RESCAN_INTERVAL_NS;
}

/* A live sample that is newer than the last warming is the first of a new batch. */
static void warm_tables(struct sprof_collector *collector, uint64_t sample_ns)
{
    if (!collector->live || sample_ns < collector->warmed_ns)
        return;
    collector->warmed_ns = sprof_clock_ns(CLOCK_MONOTONIC);
    sprof_unwinder_warm(collector->stacks.unwinder);
    sprof_warm(collector->locator.cache, sizeof(collector->locator.cache));
    sprof_catalog_warm(collector->catalog);
}

static bool take_sample(struct sprof_collector *collector, const struct sprof_record *record,
                        uint32_t event, struct sprof_error *error)
{
    warm_tables(collector, record->time_ns);
    struct sprof_task *task = sprof_tasks_get(&collector->tasks, record->pid, record->tid);
    if (task && needs_scan(collector, task->group, record->time_ns)) {
        task->group->scanned_ns = record->time_ns;
        if (!sprof_collector_scan(collector, record->pid, error))
            return false;
        task = sprof_tasks_get(&collector->tasks, record->pid, record->tid);
    }
    if (!task)
        return sprof_out_of_memory(error);
    collector->jit.birth = task->group->birth;
    collector->jit.time_ns = record->time_ns;
    bool user_only =
        collector->live && (collector->run->events[event].flags & SPROF_EVENT_NO_KERNEL);
    struct sprof_sample sample = {
        .time_ns = record->time_ns,
        .weight = record->sample.period,
        .event = event,
        .thread = sprof_task_thread(task, collector->catalog),
        .stack = sprof_build_stack(&collector->stacks, task, record, user_only),
        .cpu = record->cpu,
        .exact_ip = record->misc & PERF_RECORD_MISC_EXACT_IP};
    uint64_t filter = collector->run->events[event].branch_filter;
    if (sample.thread == SPROF_NO_ID || sample.stack == SPROF_NO_ID ||
        !sprof_build_history(&collector->histories, &task->group->process, filter, &record->sample,
                             &sample))
        return sprof_out_of_memory(error);
    if (collector->live &&
        sprof_catalog_stack_end(collector->catalog, sample.stack) == SPROF_STACK_CUT_PAGE)
        sprof_map_in_after_copy(record);
    return collector->sink.take(collector->sink.context, &sample, error);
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
    if (collector->effort != SPROF_EFFORT_DROP)
        return take_sample(collector, record, event, error);
    sprof_tally_add(&collector->run->tallies[SPROF_RUN_DROPPED], 1);
    return true;
}

void sprof_collector_set_effort(struct sprof_collector *collector, enum sprof_effort effort)
{
    collector->effort = effort;
    collector->stacks.shed_callers = effort == SPROF_EFFORT_SHED ? SPROF_SHED_CALLERS : 0;
}

bool sprof_collector_sweep(struct sprof_collector *collector, struct sprof_error *error)
{
    return sprof_sweep(&collector->sweep, &collector->tasks) || sprof_out_of_memory(error);
}

bool sprof_collector_scan(struct sprof_collector *collector, int32_t pid, struct sprof_error *error)
{
    return sprof_scan_process(&collector->tasks, pid) || sprof_out_of_memory(error);
}

bool sprof_collector_save_symbols(struct sprof_collector *collector, bool last,
                                  struct sprof_error *error)
{
    if (!sprof_jit_save(&collector->jit, last))
        return sprof_out_of_memory(error);
    return !collector->live ||
           (sprof_keeper_harvest(collector->locator.keeper, collector->catalog) &&
            sprof_kernel_names_save(&collector->kernel_names, collector->catalog, collector->run,
                                    last)) ||
           sprof_out_of_memory(error);
}

void sprof_collector_finish(struct sprof_collector *collector)
{
    if (collector->live)
        sprof_keeper_wait(collector->locator.keeper);
}
