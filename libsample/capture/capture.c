#include "capture/capture.h"

#include <sys/resource.h>

#include "event/attr.h"
#include "support/clock.h"

/* The first of the watches; the rings follow. */
enum {
    WATCH_TARGET,
    WATCH_CALLER,
    WATCH_STEPPER,
    WATCH_FIRST_RING
};

static void raise_descriptor_limit(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0)
        return;
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
}

static bool prepare_reading(struct sprof_capture *capture)
{
    const sprof_event_requests *events = &capture->plan.events;
    const struct sprof_cpu_rings *rings = &capture->rings;
    if (!sprof_vec_resize(&capture->layouts, events->count) ||
        !sprof_vec_resize(&capture->watches, WATCH_FIRST_RING + rings->fds.count))
        return false;
    for (size_t i = 0; i < events->count; i++)
        capture->layouts.items[i] = sprof_layout_of(&events->items[i].attr);
    for (size_t i = 0; i < capture->watches.count; i++)
        capture->watches.items[i].events = POLLIN;
    for (size_t i = 0; i < rings->fds.count; i++)
        capture->watches.items[WATCH_FIRST_RING + i].fd = rings->fds.items[i];
    return sprof_merge_init(&capture->merge, capture->layouts.items[0], rings->rings.items,
                            rings->rings.count);
}

static bool open_on_command(struct sprof_capture *capture, struct sprof_error *error)
{
    int32_t pid = capture->launch->pid;
    return sprof_counters_sample(&capture->counters, pid, error) &&
           (sprof_accounts_add_target(&capture->accounts, pid, false) ||
            sprof_out_of_memory(error));
}

static bool open_on_running(struct sprof_capture *capture,
                            const struct sprof_record_options *options, struct sprof_error *error)
{
    if (!sprof_attach(&capture->attached, &capture->counters, options, error))
        return false;
    bool threads = options->ids_are_threads;
    const sprof_id_list *ids = threads ? &capture->attached.tids : &capture->attached.pids;
    for (size_t i = 0; i < ids->count; i++)
        if (!sprof_accounts_add_target(&capture->accounts, ids->items[i], threads))
            return sprof_out_of_memory(error);
    return true;
}

bool sprof_capture_open(struct sprof_capture *capture, const struct sprof_record_options *options,
                        const struct sprof_launch *launch, struct sprof_run *run,
                        struct sprof_error *error)
{
    const struct sprof_system *system = &sprof_this_system;
    capture->run = run;
    capture->launch = launch;
    sprof_overlap_init(&capture->overlap);
    sprof_counters_init(&capture->counters, system, &capture->plan, &capture->rings);
    raise_descriptor_limit();
    if (!sprof_plan_make(&capture->plan, system, options, run, error) ||
        !sprof_cpu_rings_open(&capture->rings, system, &capture->plan, run, error))
        return false;
    if (!prepare_reading(capture))
        return sprof_out_of_memory(error);

    sprof_tally_set(&run->tallies[SPROF_RUN_START_NS], sprof_clock_ns(SPROF_SAMPLE_CLOCK));
    sprof_tally_set(&run->tallies[SPROF_RUN_WALL_START_NS], sprof_clock_ns(CLOCK_REALTIME));
    sprof_tally_set(&run->tallies[SPROF_RUN_LOST], 0);
    sprof_tally_set(&run->tallies[SPROF_RUN_DROPPED], 0);
    return launch ? open_on_command(capture, error) : open_on_running(capture, options, error);
}

void sprof_capture_close(struct sprof_capture *capture)
{
    if (capture->stepper)
        sprof_stepper_stop(capture->stepper);
    sprof_counters_close(&capture->counters);
    sprof_merge_clear(&capture->merge);
    sprof_cpu_rings_close(&capture->rings);
    sprof_attached_clear(&capture->attached);
    sprof_overlap_clear(&capture->overlap);
    sprof_accounts_clear(&capture->accounts);
    sprof_plan_clear(&capture->plan);
    sprof_vec_free(&capture->layouts);
    sprof_vec_free(&capture->watches);
}

enum sprof_target_state sprof_capture_wait(struct sprof_capture *capture, int wake_fd,
                                           uint64_t timeout_ns)
{
    const struct sprof_launch *launch = capture->launch;
    bool awaits_command = launch && !capture->command_ended;
    struct pollfd *target = &capture->watches.items[WATCH_TARGET];
    target->fd = awaits_command ? launch->exit_fd : sprof_counters_live_fd(&capture->counters);
    target->revents = 0;
    capture->watches.items[WATCH_CALLER].fd = wake_fd;
    capture->watches.items[WATCH_STEPPER].fd =
        capture->stepper ? sprof_stepper_fd(capture->stepper) : -1;
    struct timespec timeout = {(time_t)(timeout_ns / SPROF_NS_PER_S),
                               (long)(timeout_ns % SPROF_NS_PER_S)};
    ppoll(capture->watches.items, capture->watches.count, &timeout, NULL);

    if (awaits_command) {
        capture->command_ended =
            target->fd >= 0 ? target->revents != 0 : sprof_launch_has_ended(launch);
        if (!capture->command_ended)
            return SPROF_TARGET_RUNS;
    }
    if (awaits_command || (target->revents & POLLHUP))
        sprof_counters_skip_ended(&capture->counters);
    if (sprof_counters_live_fd(&capture->counters) < 0)
        return SPROF_TARGET_ENDED;
    return launch ? SPROF_TARGET_LEFT_CHILDREN : SPROF_TARGET_RUNS;
}

double sprof_capture_fullness(const struct sprof_capture *capture)
{
    double fullness = 0;
    for (size_t i = 0; i < capture->rings.rings.count; i++) {
        double one = sprof_ring_fullness(&capture->rings.rings.items[i]);
        fullness = SPROF_MAX(fullness, one);
    }
    return fullness;
}

static bool starts_sampled_process(const struct sprof_capture *capture,
                                   const struct sprof_record *record)
{
    return record->type == PERF_RECORD_FORK && record->pid == record->tid &&
           capture->attached.tids.count == 0;
}

static bool deliver(struct sprof_capture *capture, const struct perf_event_header *header,
                    uint64_t time_ns, struct sprof_collector *collector, struct sprof_error *error)
{
    const struct sprof_layout *layouts = capture->layouts.items;
    uint32_t event = 0;
    if (capture->layouts.count > 1)
        event = sprof_counters_event_of(&capture->counters, sprof_peek_id(layouts, header));
    struct sprof_record record;
    if (!sprof_decode(&layouts[event], header, &record)) {
        sprof_tally_add(&capture->run->tallies[SPROF_RUN_DROPPED], 1);
        return true;
    }
    record.time_ns = time_ns;

    bool is_duplicate = false;
    if (capture->attached.may_overlap &&
        !sprof_overlap_check(&capture->overlap, &record, event, &is_duplicate))
        return sprof_out_of_memory(error);
    if (starts_sampled_process(capture, &record) &&
        !sprof_accounts_add_child(&capture->accounts, record.pid))
        return sprof_out_of_memory(error);
    if (capture->stepper)
        return sprof_stepper_take(capture->stepper, &record, event, collector, error);
    return is_duplicate || sprof_collector_take(collector, &record, event, error);
}

bool sprof_capture_drain(struct sprof_capture *capture, uint64_t horizon_ns,
                         struct sprof_collector *collector, struct sprof_error *error)
{
    struct sprof_merge *merge = &capture->merge;
    if (capture->stepper && !sprof_stepper_receive(capture->stepper, error))
        return false;
    sprof_merge_begin(merge, horizon_ns);
    uint64_t time_ns;
    for (const struct perf_event_header *header; (header = sprof_merge_peek(merge, &time_ns));) {
        if (!deliver(capture, header, time_ns, collector, error))
            return false;
        sprof_merge_pop(merge);
    }
    return !capture->stepper ||
           sprof_stepper_advance(capture->stepper, horizon_ns, collector, error);
}
