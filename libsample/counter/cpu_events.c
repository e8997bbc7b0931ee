#include "counter/cpu_events.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "event/attr.h"
#include "event/refusal.h"
#include "target/cpu_list.h"

static const double WIDEST_DITHER = 0.10;

enum {
    /* A change of period throws away the part that has passed: half a sample, on average. */
    SAMPLES_A_PERIOD = 250,
    /* A loop that is in step with a clock may get no samples at all. */
    MOST_TICKS_A_PERIOD = 1000
};

struct sprof_cpu_post {
    /* An idle event, whose enabled time stops when the CPU goes offline; -1 while it is. */
    int pulse_fd;
    uint64_t pulse_ns;
};

int sprof_cpu_events_try(const struct sprof_plan *plan, const char *cgroup)
{
    struct perf_event_attr attr = sprof_attr_placeholder();
    int fd = sprof_open_on_cpu(plan->pmus.system, &attr, cgroup, plan->cpus.items[0]);
    if (fd < 0)
        return -fd;
    close(fd);
    return 0;
}

static int cpu_at(const struct sprof_cpu_events *events, uint32_t index)
{
    return events->counters->plan->cpus.items[index];
}

static void close_post(struct sprof_cpu_post *post)
{
    if (post->pulse_fd >= 0)
        close(post->pulse_fd);
    *post = (struct sprof_cpu_post){.pulse_fd = -1};
}

static void abandon(struct sprof_cpu_events *events, uint32_t index)
{
    close_post(&events->posts.items[index]);
    sprof_counters_retire_cpu(events->counters, index);
}

/* A CPU that has gone offline is no error. */
static bool open_place(struct sprof_cpu_events *events, uint32_t index, enum sprof_placement place,
                       struct sprof_error *error)
{
    int error_number =
        sprof_counters_open_on_cpu(events->counters, index, place, events->cgroup, error);
    if (error_number != 0)
        abandon(events, index);
    return error_number == 0 || error_number == ENODEV;
}

static bool open_post(struct sprof_cpu_events *events, uint32_t index, struct sprof_error *error)
{
    struct perf_event_attr pulse = sprof_attr_placeholder();
    pulse.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED;
    int fd = sprof_open_on_cpu(events->counters->system, &pulse, NULL, cpu_at(events, index));
    if (fd < 0) {
        sprof_explain_cpu_refusal("anything", cpu_at(events, index), -fd, error);
        return fd == -ENODEV;
    }
    events->posts.items[index].pulse_fd = fd;
    return open_place(events, index, SPROF_ON_ALL_CPUS, error);
}

static bool open_timers(struct sprof_cpu_events *events, uint32_t index, struct sprof_error *error)
{
    return events->posts.items[index].pulse_fd < 0 ||
           !sprof_cpus_hold(&events->wanted, cpu_at(events, index)) ||
           open_place(events, index, SPROF_ON_SAMPLED_CPUS, error);
}

static bool samples_some_cpu(const struct sprof_counters *counters)
{
    for (size_t i = 0; i < counters->all.count; i++)
        if (sprof_recipe_of(counters, &counters->all.items[i])->place == SPROF_ON_SAMPLED_CPUS)
            return true;
    return sprof_setup_probe_count(counters->setup) > 0;
}

bool sprof_cpu_events_open(struct sprof_cpu_events *events, struct sprof_counters *counters,
                           struct sprof_error *error)
{
    const struct sprof_setup *setup = counters->setup;
    events->counters = counters;
    events->checked_ns = sprof_clock_ns(SPROF_SAMPLE_CLOCK);
    events->random = sprof_random_new();
    if (!setup->timers_on_cpus && !setup->copies_by_bpf && sprof_setup_probe_count(setup) == 0)
        return true;
    /* All trackers come first, so that no sample's mapping goes unreported. */
    for (uint32_t i = 0; i < counters->plan->cpus.count; i++) {
        if (!sprof_vec_push(&events->posts, (struct sprof_cpu_post){.pulse_fd = -1}))
            return sprof_out_of_memory(error);
        if (!open_post(events, i, error))
            return false;
    }
    for (uint32_t i = 0; i < events->posts.count; i++)
        if (!open_timers(events, i, error))
            return false;
    return !setup->timers_on_cpus || samples_some_cpu(counters) ||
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

void sprof_cpu_events_revive(struct sprof_cpu_events *events)
{
    struct sprof_run *run = events->counters->run;
    uint64_t elapsed_ns = sprof_clock_ns(SPROF_SAMPLE_CLOCK) - events->checked_ns;
    for (uint32_t i = 0; i < events->posts.count; i++) {
        if (has_pulse(&events->posts.items[i], elapsed_ns))
            continue;
        if (events->counters->setup->timers_on_cpus)
            sprof_run_note(run, "CPU %d went offline; it is sampled again soon after it returns",
                           cpu_at(events, i));
        abandon(events, i);
        struct sprof_error error;
        if (!open_post(events, i, &error) || !open_timers(events, i, &error))
            sprof_run_note(run, "%s", error.message);
    }
    events->checked_ns = sprof_clock_ns(SPROF_SAMPLE_CLOCK);
}

bool sprof_cpu_events_add_cpus(struct sprof_cpu_events *events, const sprof_cpu_list *cpus,
                               struct sprof_error *error)
{
    for (uint32_t i = 0; i < events->posts.count; i++) {
        int cpu = cpu_at(events, i);
        if (!sprof_cpus_hold(cpus, cpu) || sprof_cpus_hold(&events->wanted, cpu))
            continue;
        if (!sprof_vec_push(&events->wanted, cpu))
            return sprof_out_of_memory(error);
        if (!open_timers(events, i, error))
            return false;
    }
    return true;
}

static bool is_due(const struct sprof_counter *counter, const struct sprof_recipe *recipe,
                   uint64_t now_ns)
{
    if (counter->fd < 0 || recipe->place != SPROF_ON_SAMPLED_CPUS ||
        !sprof_request_is_timer(recipe->request))
        return false;
    return counter->samples_since_change >= SAMPLES_A_PERIOD ||
           (sprof_event_is_clock(&recipe->attr) &&
            now_ns - counter->changed_ns >= MOST_TICKS_A_PERIOD * counter->weight);
}

void sprof_cpu_events_dither(struct sprof_cpu_events *events)
{
    struct sprof_counters *counters = events->counters;
    uint64_t now_ns = sprof_clock_ns(SPROF_SAMPLE_CLOCK);
    for (size_t i = 0; counters->setup->timers_on_cpus && i < counters->all.count; i++) {
        struct sprof_counter *counter = &counters->all.items[i];
        const struct sprof_recipe *recipe = sprof_recipe_of(counters, counter);
        if (!is_due(counter, recipe, now_ns))
            continue;
        uint64_t period = sprof_dither(recipe->request, counters->setup->rate_limit_hz,
                                       WIDEST_DITHER, &events->random);
        if (ioctl(counter->fd, PERF_EVENT_IOC_PERIOD, &period) != 0)
            continue;
        counter->earlier_weight = counter->weight;
        counter->weight = period;
        counter->changed_ns = now_ns = sprof_clock_ns(SPROF_SAMPLE_CLOCK);
        counter->samples_since_change = 0;
    }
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
