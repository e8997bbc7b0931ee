#include "capture/cpu_events.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "event/attr.h"
#include "event/refusal.h"
#include "support/clock.h"

#define ALL_TASKS (-1)

/* Its descriptors are -1 while the CPU is offline. */
struct sprof_cpu_post {
    int tracker_fd;
    int pulse_fd; /* an idle event, whose enabled time stops when the CPU goes offline */
    uint64_t pulse_ns;
};

/* A descriptor, or minus the errno. */
static int open_on_cpu(struct perf_event_attr attr, const char *cgroup, int cpu)
{
    int cgroup_fd = cgroup ? open(cgroup, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : ALL_TASKS;
    if (cgroup && cgroup_fd < 0)
        return -errno;
    long fd = syscall(SYS_perf_event_open, &attr, cgroup_fd, cpu, -1,
                      PERF_FLAG_FD_CLOEXEC | (cgroup ? PERF_FLAG_PID_CGROUP : 0));
    int result = fd < 0 ? -errno : (int)fd;
    if (cgroup)
        close(cgroup_fd);
    return result;
}

int sprof_cpu_events_try(const struct sprof_plan *plan, const char *cgroup)
{
    int fd = open_on_cpu(sprof_attr_placeholder(), cgroup, plan->cpus.items[0]);
    if (fd < 0)
        return -fd;
    close(fd);
    return 0;
}

/* The plan has settled whether the kernel gives build ids. */
static struct perf_event_attr tracker_attr(const struct sprof_plan *plan)
{
    struct perf_event_attr attr = sprof_attr_placeholder();
    sprof_attr_track_tasks(&attr, true);
    attr.build_id = plan->tracker.build_id;
    for (size_t i = 0; i < plan->events.count; i++)
        attr.build_id |= plan->events.items[i].attr.build_id;
    return attr;
}

static struct perf_event_attr sampling_attr(struct perf_event_attr attr)
{
    sprof_attr_track_tasks(&attr, false);
    attr.inherit = 0;
    attr.disabled = 0;
    attr.enable_on_exec = 0;
    /* Saves ring space. Hardware may refuse the bit, and hardly counts while idle. */
    attr.exclude_idle = sprof_event_is_clock(&attr);
    return attr;
}

static int open_into_ring(const struct sprof_cpu_events *events, struct perf_event_attr attr,
                          size_t index)
{
    const struct sprof_counters *counters = events->counters;
    int fd = open_on_cpu(attr, events->cgroup, counters->plan->cpus.items[index]);
    return sprof_cpu_rings_connect(counters->rings, index, fd);
}

/* Below any thread's id. */
static int32_t owner_of(size_t index)
{
    return -1 - (int32_t)index;
}

static void close_post(struct sprof_cpu_post *post)
{
    if (post->tracker_fd >= 0)
        close(post->tracker_fd);
    if (post->pulse_fd >= 0)
        close(post->pulse_fd);
    *post = (struct sprof_cpu_post){.tracker_fd = -1, .pulse_fd = -1};
}

static void abandon(struct sprof_cpu_events *events, size_t index)
{
    close_post(&events->posts.items[index]);
    sprof_counters_retire(events->counters, owner_of(index));
}

/* A CPU that has gone offline is no error. */
static bool refuse(struct sprof_cpu_events *events, size_t index, const char *name,
                   int error_number, struct sprof_error *error)
{
    abandon(events, index);
    sprof_explain_cpu_refusal(name, events->counters->plan->cpus.items[index], error_number, error);
    return error_number == ENODEV;
}

static bool open_post(struct sprof_cpu_events *events, size_t index, struct sprof_error *error)
{
    const struct sprof_plan *plan = events->counters->plan;
    struct sprof_cpu_post *post = &events->posts.items[index];
    struct perf_event_attr pulse = sprof_attr_placeholder();
    pulse.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED;
    post->pulse_fd = open_on_cpu(pulse, NULL, plan->cpus.items[index]);
    post->tracker_fd =
        post->pulse_fd < 0 ? post->pulse_fd : open_into_ring(events, tracker_attr(plan), index);
    return post->tracker_fd >= 0 || refuse(events, index, "the mappings", -post->tracker_fd, error);
}

static bool open_counters(struct sprof_cpu_events *events, size_t index, struct sprof_error *error)
{
    const struct sprof_plan *plan = events->counters->plan;
    int cpu = plan->cpus.items[index];
    if (events->posts.items[index].tracker_fd < 0 || !sprof_cpus_hold(&events->wanted, cpu))
        return true;
    for (uint32_t event = 0; event < events->event_count; event++) {
        const struct sprof_event_request *request = &plan->events.items[event];
        if (!sprof_request_covers(request, cpu))
            continue;
        int fd = open_into_ring(events, sampling_attr(request->attr), index);
        if (fd < 0)
            return refuse(events, index, request->name, -fd, error);
        if (!sprof_counters_add(events->counters, fd, owner_of(index), event, error))
            return false;
    }
    return true;
}

bool sprof_cpu_events_open(struct sprof_cpu_events *events, struct sprof_counters *counters,
                           size_t event_count, struct sprof_error *error)
{
    events->counters = counters;
    events->event_count = event_count;
    events->checked_ns = sprof_clock_ns(SPROF_SAMPLE_CLOCK);
    /* All trackers come first, so that no sample's mapping goes unreported. */
    for (size_t i = 0; i < counters->plan->cpus.count; i++) {
        if (!sprof_vec_push(&events->posts, (struct sprof_cpu_post){-1, -1, 0}))
            return sprof_out_of_memory(error);
        if (!open_post(events, i, error))
            return false;
    }
    for (size_t i = 0; i < events->posts.count; i++)
        if (!open_counters(events, i, error))
            return false;
    return counters->sampling.count > 0 ||
           sprof_fail(error, "none of the events exists on the chosen CPUs");
}

static bool has_pulse(struct sprof_cpu_post *post, uint64_t elapsed_ns)
{
    struct {
        uint64_t counted;
        uint64_t enabled_ns;
    } reading;
    if (post->pulse_fd < 0 || read(post->pulse_fd, &reading, sizeof(reading)) <= 0)
        return false;
    uint64_t advance_ns = reading.enabled_ns - post->pulse_ns;
    post->pulse_ns = reading.enabled_ns;
    return advance_ns > elapsed_ns / 2;
}

void sprof_cpu_events_revive(struct sprof_cpu_events *events, struct sprof_run *run)
{
    uint64_t elapsed_ns = sprof_clock_ns(SPROF_SAMPLE_CLOCK) - events->checked_ns;
    for (size_t i = 0; i < events->posts.count; i++) {
        if (has_pulse(&events->posts.items[i], elapsed_ns))
            continue;
        sprof_run_note(run, "CPU %d went offline; it is sampled again soon after it returns",
                       events->counters->plan->cpus.items[i]);
        abandon(events, i);
        struct sprof_error error;
        if (!open_post(events, i, &error) || !open_counters(events, i, &error))
            sprof_run_note(run, "%s", error.message);
    }
    events->checked_ns = sprof_clock_ns(SPROF_SAMPLE_CLOCK);
}

void sprof_cpu_events_close(struct sprof_cpu_events *events)
{
    for (size_t i = 0; i < events->posts.count; i++)
        close_post(&events->posts.items[i]);
    sprof_vec_free(&events->posts);
    sprof_vec_free(&events->wanted);
    free(events->cgroup);
    events->cgroup = NULL;
}
