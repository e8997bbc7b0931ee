#include "capture/capture.h"

#include <unistd.h>

#include "capture/namespaces.h"
#include "capture/scope.h"
#include "event/attr.h"
#include "support/clock.h"

#define GLANCE_INTERVAL_NS (50 * SPROF_NS_PER_MS)
#define SURVEY_INTERVAL_NS SPROF_NS_PER_S

/* The first of the watches; the rings follow. */
enum {
    WATCH_TARGET,
    WATCH_CALLER,
    WATCH_STEPPER,
    WATCH_FIRST_RING
};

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

bool sprof_capture_open(struct sprof_capture *capture, const struct sprof_record_options *options,
                        const struct sprof_launch *launch, struct sprof_run *run,
                        struct sprof_error *error)
{
    const struct sprof_system *system = &sprof_this_system;
    capture->run = run;
    capture->launch = launch;
    sprof_overlap_init(&capture->overlap);
    sprof_counters_init(&capture->counters, system, &capture->plan, &capture->rings);
    capture->clock_offset_ns = sprof_clock_offset_ns();
    if (!sprof_check_own_procfs(error) ||
        !sprof_plan_make(&capture->plan, system, options, run, error) ||
        !sprof_scope_choose(capture, options, error) ||
        !sprof_cpu_rings_open(&capture->rings, system, &capture->plan, run, error))
        return false;
    if (!prepare_reading(capture))
        return sprof_out_of_memory(error);

    sprof_tally_set(&run->tallies[SPROF_RUN_START_NS], sprof_clock_ns(SPROF_SAMPLE_CLOCK));
    sprof_tally_set(&run->tallies[SPROF_RUN_WALL_START_NS], sprof_clock_ns(CLOCK_REALTIME));
    sprof_tally_set(&run->tallies[SPROF_RUN_LOST], 0);
    sprof_tally_set(&run->tallies[SPROF_RUN_DROPPED], 0);
    bool opened = sprof_scope_open(capture, options, error);
    capture->survey_due_ns = sprof_clock_ns(SPROF_SAMPLE_CLOCK) + SURVEY_INTERVAL_NS;
    return opened;
}

void sprof_capture_close(struct sprof_capture *capture)
{
    if (capture->stepper)
        sprof_stepper_stop(capture->stepper);
    sprof_counters_close(&capture->counters);
    sprof_cpu_events_close(&capture->cpu_events);
    sprof_members_clear(&capture->members);
    sprof_merge_clear(&capture->merge);
    sprof_cpu_rings_close(&capture->rings);
    sprof_attached_clear(&capture->attached);
    sprof_overlap_clear(&capture->overlap);
    sprof_accounts_clear(&capture->accounts);
    sprof_plan_clear(&capture->plan);
    sprof_vec_free(&capture->layouts);
    sprof_vec_free(&capture->watches);
}

/* Looks for changes to the machine that no record tells of. */
static void survey(struct sprof_capture *capture, uint64_t now_ns)
{
    if (now_ns < capture->survey_due_ns)
        return;
    capture->survey_due_ns = now_ns + SURVEY_INTERVAL_NS;
    sprof_cpus_note_newcomers(&capture->plan.cpus, capture->run);
    if (!capture->on_cpus)
        return;
    sprof_cpu_events_revive(&capture->cpu_events, capture->run);
    sprof_members_sweep(&capture->members, capture->drained_ns, true);
}

/* A target that is not our child can vanish with its accounts. Events on threads need them only for
 * the split into user and kernel time, for which a reading at each flush will do after the first.
 * False when it is too early for another glance. */
static bool glance(struct sprof_capture *capture, uint64_t now_ns)
{
    if (now_ns < capture->glance_due_ns)
        return false;
    capture->glance_due_ns = now_ns + GLANCE_INTERVAL_NS;
    uint64_t start_ns = capture->run->tallies[SPROF_RUN_START_NS].value;
    if (capture->on_cpus || (!capture->launch && now_ns - start_ns < SPROF_NS_PER_S))
        sprof_accounts_read_targets(&capture->accounts);
    return true;
}

/* Events on CPUs never hang up, so the target has to be looked for. */
static bool members_live(struct sprof_capture *capture)
{
    const char *cgroup = capture->cpu_events.cgroup;
    if (capture->members.takes_all)
        return !capture->command_ended && (!cgroup || access(cgroup, F_OK) == 0);
    return sprof_members_sweep(&capture->members, capture->drained_ns, false);
}

static bool threads_live(struct sprof_capture *capture, bool some_ended)
{
    if (some_ended)
        sprof_counters_skip_ended(&capture->counters);
    return sprof_counters_live_fd(&capture->counters) >= 0;
}

enum sprof_target_state sprof_capture_wait(struct sprof_capture *capture, int wake_fd,
                                           uint64_t timeout_ns)
{
    const struct sprof_launch *launch = capture->launch;
    bool awaits_command = launch && !capture->command_ended;
    struct pollfd *target = &capture->watches.items[WATCH_TARGET];
    int live_fd = capture->on_cpus ? -1 : sprof_counters_live_fd(&capture->counters);
    target->fd = awaits_command ? launch->exit_fd : live_fd;
    target->revents = 0;
    capture->watches.items[WATCH_CALLER].fd = wake_fd;
    capture->watches.items[WATCH_STEPPER].fd =
        capture->stepper ? sprof_stepper_fd(capture->stepper) : -1;
    struct timespec timeout = {(time_t)(timeout_ns / SPROF_NS_PER_S),
                               (long)(timeout_ns % SPROF_NS_PER_S)};
    ppoll(capture->watches.items, capture->watches.count, &timeout, NULL);

    uint64_t now_ns = sprof_clock_ns(SPROF_SAMPLE_CLOCK);
    survey(capture, now_ns);
    bool should_look = glance(capture, now_ns) || awaits_command;
    if (awaits_command) {
        capture->command_ended =
            target->fd >= 0 ? target->revents != 0 : sprof_launch_has_ended(launch);
        if (!capture->command_ended)
            return SPROF_TARGET_RUNS;
    }
    bool lives = capture->on_cpus
                     ? !should_look || members_live(capture)
                     : threads_live(capture, awaits_command || (target->revents & POLLHUP));
    if (!lives)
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
