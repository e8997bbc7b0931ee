#include "capture/counters.h"

#include <errno.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "event/refusal.h"

struct sprof_counter {
    int fd;
    int32_t owner;
    uint32_t event;
    struct sprof_event_totals reading; /* laid out as the read format */
};

void sprof_counters_init(struct sprof_counters *counters, const struct sprof_system *system,
                         const struct sprof_plan *plan, const struct sprof_cpu_rings *rings)
{
    *counters = (struct sprof_counters){
        .system = system, .plan = plan, .rings = rings, .event_of_id = SPROF_MAP_OF(uint32_t)};
}

void sprof_counters_close(struct sprof_counters *counters)
{
    for (size_t i = 0; i < counters->sampling.count; i++)
        close(counters->sampling.items[i].fd);
    for (size_t i = 0; i < counters->tracker_fds.count; i++)
        close(counters->tracker_fds.items[i]);
    sprof_vec_free(&counters->sampling);
    sprof_vec_free(&counters->tracker_fds);
    sprof_map_clear(&counters->event_of_id);
    counters->ended_count = 0;
}

/* A descriptor, or minus the errno. */
static int open_into_ring(const struct sprof_counters *counters, const struct perf_event_attr *attr,
                          int32_t tid, size_t cpu_index)
{
    const struct sprof_system *system = counters->system;
    int fd = system->open_event(system->context, attr, tid, counters->plan->cpus.items[cpu_index]);
    return sprof_cpu_rings_connect(counters->rings, cpu_index, fd);
}

static bool remember_id(struct sprof_counters *counters, int fd, uint32_t event,
                        struct sprof_error *error)
{
    /* An unknown id means event 0 anyway. */
    if (event == 0)
        return true;
    uint64_t id;
    if (ioctl(fd, PERF_EVENT_IOC_ID, &id) != 0)
        return sprof_fail(error, "cannot get an event's id: %m");
    uint32_t *slot = sprof_map_put(&counters->event_of_id, &id, sizeof(id), NULL);
    if (!slot)
        return sprof_out_of_memory(error);
    *slot = event;
    return true;
}

bool sprof_counters_add(struct sprof_counters *counters, int fd, int32_t owner, uint32_t event,
                        struct sprof_error *error)
{
    if (sprof_vec_push(&counters->sampling,
                       (struct sprof_counter){.fd = fd, .owner = owner, .event = event}))
        return remember_id(counters, fd, event, error);
    close(fd);
    return sprof_out_of_memory(error);
}

bool sprof_counters_sample(struct sprof_counters *counters, int32_t tid, struct sprof_error *error)
{
    const struct sprof_plan *plan = counters->plan;
    for (uint32_t event = 0; event < plan->events.count; event++) {
        const struct sprof_event_request *request = &plan->events.items[event];
        for (size_t i = 0; i < plan->cpus.count; i++) {
            if (!sprof_request_covers(request, plan->cpus.items[i]))
                continue;
            int fd = open_into_ring(counters, &request->attr, tid, i);
            if (fd < 0) {
                sprof_explain_target_refusal(request->name, tid, plan->cpus.items[i], -fd, error);
                return fd == -ESRCH;
            }
            if (!sprof_counters_add(counters, fd, tid, event, error))
                return false;
        }
    }
    return true;
}

bool sprof_counters_track(struct sprof_counters *counters, int32_t tid, struct sprof_error *error)
{
    const struct sprof_plan *plan = counters->plan;
    size_t count = counters->tracker_fds.count + plan->cpus.count;
    if (!sprof_vec_reserve(&counters->tracker_fds, count))
        return sprof_out_of_memory(error);
    for (size_t i = 0; i < plan->cpus.count; i++) {
        int fd = open_into_ring(counters, &plan->tracker, tid, i);
        if (fd < 0) {
            sprof_explain_target_refusal("the mappings", tid, plan->cpus.items[i], -fd, error);
            return fd == -ESRCH;
        }
        counters->tracker_fds.items[counters->tracker_fds.count++] = fd;
    }
    return true;
}

uint32_t sprof_counters_event_of(const struct sprof_counters *counters, uint64_t id)
{
    const uint32_t *event = sprof_map_find(&counters->event_of_id, &id, sizeof(id));
    return event ? *event : 0;
}

int sprof_counters_live_fd(const struct sprof_counters *counters)
{
    bool any = counters->ended_count < counters->sampling.count;
    return any ? counters->sampling.items[counters->ended_count].fd : -1;
}

void sprof_counters_skip_ended(struct sprof_counters *counters)
{
    for (;; counters->ended_count++) {
        struct pollfd watch = {.fd = sprof_counters_live_fd(counters)};
        if (watch.fd < 0 || poll(&watch, 1, 0) <= 0)
            return;
    }
}

void sprof_counters_disable(const struct sprof_counters *counters)
{
    for (size_t i = 0; i < counters->sampling.count; i++)
        ioctl(counters->sampling.items[i].fd, PERF_EVENT_IOC_DISABLE, 0);
}

/* A counter that cannot be read keeps its last reading. */
static void read_counter(struct sprof_counter *counter, struct sprof_event_totals *totals)
{
    struct sprof_event_totals reading = {0};
    if (read(counter->fd, &reading, sizeof(reading)) <= 0)
        return;
    totals->counted += reading.counted - counter->reading.counted;
    totals->running_ns += reading.running_ns - counter->reading.running_ns;
    totals->lost += reading.lost - counter->reading.lost;
    counter->reading = reading;
}

/* Reads one thread's counters of one event, and returns how many they are. Enabled time passes on
 * whichever CPU the thread runs, so it counts once for them all. */
static size_t read_group(struct sprof_counters *counters, struct sprof_counter *first)
{
    struct sprof_event_totals *totals = &counters->totals[first->event];
    const struct sprof_counter *end = counters->sampling.items + counters->sampling.count;
    uint64_t enabled_before_ns = 0;
    uint64_t enabled_ns = 0;
    struct sprof_counter *counter = first;
    for (; counter < end && counter->owner == first->owner && counter->event == first->event;
         counter++) {
        enabled_before_ns = SPROF_MAX(enabled_before_ns, counter->reading.enabled_ns);
        read_counter(counter, totals);
        enabled_ns = SPROF_MAX(enabled_ns, counter->reading.enabled_ns);
    }
    totals->enabled_ns += enabled_ns - enabled_before_ns;
    return (size_t)(counter - first);
}

void sprof_counters_read(struct sprof_counters *counters, size_t most)
{
    for (size_t done = 0; done < SPROF_MIN(most, counters->sampling.count);) {
        size_t count = read_group(counters, &counters->sampling.items[counters->next_to_read]);
        counters->next_to_read = (counters->next_to_read + count) % counters->sampling.count;
        done += count;
    }
}

void sprof_counters_retire(struct sprof_counters *counters, int32_t owner)
{
    size_t kept = 0;
    for (size_t i = 0; i < counters->sampling.count; i++) {
        struct sprof_counter *counter = &counters->sampling.items[i];
        if (counter->owner != owner) {
            counters->sampling.items[kept++] = *counter;
            continue;
        }
        read_group(counters, counter);
        close(counter->fd);
    }
    counters->sampling.count = kept;
    counters->next_to_read = 0;
}
