#include "counter/counters.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "event/attr.h"
#include "event/rate.h"
#include "event/refusal.h"

#define ALL_TASKS (-1)

void sprof_counters_close(struct sprof_counters *counters)
{
    for (size_t i = 0; i < counters->all.count; i++)
        if (counters->all.items[i].fd >= 0)
            close(counters->all.items[i].fd);
    sprof_vec_free(&counters->all);
    sprof_vec_free(&counters->live_fds);
    sprof_vec_free(&counters->totals);
    sprof_map_clear(&counters->index_of_id);
    counters->ended_count = counters->next_to_read = 0;
}

/* An open_member and an open_event whose `tid` is a cgroup's folder, opened. */

static int open_member_in_cgroup(void *context, const struct perf_event_attr *attr, int32_t tid,
                                 int cpu, int leader_fd)
{
    (void)context;
    struct perf_event_attr copy = *attr;
    long fd = syscall(SYS_perf_event_open, &copy, tid, cpu, leader_fd,
                      PERF_FLAG_FD_CLOEXEC | PERF_FLAG_PID_CGROUP);
    return fd < 0 ? -errno : (int)fd;
}

static int open_in_cgroup(void *context, const struct perf_event_attr *attr, int32_t tid, int cpu)
{
    return open_member_in_cgroup(context, attr, tid, cpu, SPROF_NO_LEADER);
}

static int open_member_on_cpu(const struct sprof_system *system, struct perf_event_attr *attr,
                              const char *cgroup, int cpu, int leader_fd)
{
    if (!cgroup)
        return sprof_open_within_rate_limit(system, attr, ALL_TASKS, cpu, leader_fd);
    int cgroup_fd = open(cgroup, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (cgroup_fd < 0)
        return -errno;
    struct sprof_system with_cgroups = *system;
    with_cgroups.open_event = open_in_cgroup;
    with_cgroups.open_member = open_member_in_cgroup;
    int fd = sprof_open_within_rate_limit(&with_cgroups, attr, cgroup_fd, cpu, leader_fd);
    close(cgroup_fd);
    return fd;
}

int sprof_open_on_cpu(const struct sprof_system *system, struct perf_event_attr *attr,
                      const char *cgroup, int cpu)
{
    return open_member_on_cpu(system, attr, cgroup, cpu, SPROF_NO_LEADER);
}

static bool writes_records(const struct sprof_recipe *recipe)
{
    return recipe->event == SPROF_TRACKER || recipe->attr.sample_period != 0;
}

/* These return 0 or the errno. */

static int connect_to_ring(struct sprof_counters *counters, const struct sprof_counter *counter)
{
    const struct sprof_recipe *recipe = sprof_recipe_of(counters, counter);
    /* The program comes first, so that no sample reaches the ring without passing through it. */
    bool is_probe = recipe->bpf_jobs & SPROF_BPF_PROBES;
    int error_number = recipe->bpf_jobs && !is_probe
                           ? sprof_bpf_attach(counters->bpf, counter->fd, recipe->bpf_jobs)
                           : 0;
    if (error_number != 0)
        return error_number;
    uint64_t id;
    int ring_fd = counters->rings->fds.items[counter->cpu_index];
    if (ioctl(counter->fd, PERF_EVENT_IOC_ID, &id) != 0 ||
        ioctl(counter->fd, PERF_EVENT_IOC_SET_OUTPUT, ring_fd) != 0)
        return errno;
    counters->index_of_id.value_size = sizeof(uint32_t);
    uint32_t *index = sprof_map_put(&counters->index_of_id, &id, sizeof(id), NULL);
    if (!index)
        return ENOMEM;
    *index = (uint32_t)(counter - counters->all.items);
    int cpu = counters->plan->cpus.items[counter->cpu_index];
    if (recipe->event == SPROF_STACK_OUTPUT)
        return sprof_bpf_set_output(counters->bpf, cpu, counter->fd);
    if (is_probe)
        return sprof_bpf_set_probe_output(counters->bpf, recipe->event, cpu, counter->fd);
    bool shows_end = recipe->keeps_time || recipe->place == SPROF_ON_CHOSEN_THREADS;
    return !shows_end || sprof_vec_push(&counters->live_fds, counter->fd) ? 0 : ENOMEM;
}

/* Opening may have had to lower a frequency. */
static bool note_rate(struct sprof_run *run, const struct sprof_recipe *recipe)
{
    if (!recipe->attr.freq || recipe->attr.sample_freq == run->events[recipe->event].frequency)
        return true;
    run->events[recipe->event].frequency = recipe->attr.sample_freq;
    return sprof_note_lowered_rate(run, recipe->attr.sample_freq);
}

static int add(struct sprof_counters *counters, struct sprof_counter counter)
{
    if (counter.fd < 0)
        return -counter.fd;
    const struct sprof_recipe *recipe = sprof_recipe_of(counters, &counter);
    counter.weight = recipe->weight;
    counter.changed_ns = sprof_clock_ns(SPROF_SAMPLE_CLOCK);
    counter.earlier_weight = counter.weight;
    if (!sprof_vec_resize(&counters->totals, counters->setup->recipes.count) ||
        !note_rate(counters->run, recipe) || !sprof_vec_push(&counters->all, counter)) {
        close(counter.fd);
        return ENOMEM;
    }
    const struct sprof_counter *added = &counters->all.items[counters->all.count - 1];
    return writes_records(recipe) ? connect_to_ring(counters, added) : 0;
}

static const char *name_of(const struct sprof_recipe *recipe)
{
    if (recipe->request)
        return recipe->request->name;
    return recipe->event == SPROF_STACK_OUTPUT ? "the stacks" : "the mappings";
}

/* The leader is among the owner's counters, which are the last. */
static int leader_fd_of(const struct sprof_counters *counters, const struct sprof_recipe *recipe,
                        int32_t owner, uint32_t cpu_index)
{
    for (size_t i = counters->all.count;
         recipe->leader != 0 && i-- > 0 && counters->all.items[i].owner == owner;) {
        const struct sprof_counter *leader = &counters->all.items[i];
        if (leader->recipe + 1 == recipe->leader && leader->cpu_index == cpu_index)
            return leader->fd;
    }
    return SPROF_NO_LEADER;
}

static int open_recipe_on_thread(struct sprof_counters *counters, uint32_t index, int32_t tid,
                                 struct sprof_error *error)
{
    struct sprof_recipe *recipe = &counters->setup->recipes.items[index];
    const sprof_cpu_list *cpus = &counters->plan->cpus;
    for (uint32_t i = 0; i < (recipe->follows_thread ? 1 : cpus->count); i++) {
        int cpu = recipe->follows_thread ? SPROF_ANY_CPU : cpus->items[i];
        if (!recipe->follows_thread && !sprof_recipe_covers(recipe, cpu))
            continue;
        int fd = sprof_open_within_rate_limit(counters->system, &recipe->attr, tid, cpu,
                                              leader_fd_of(counters, recipe, tid, i));
        int error_number =
            add(counters,
                (struct sprof_counter){.fd = fd, .owner = tid, .recipe = index, .cpu_index = i});
        if (error_number != 0) {
            sprof_explain_target_refusal(name_of(recipe), tid, cpu, error_number, error);
            return error_number;
        }
    }
    return 0;
}

int sprof_counters_open_on_thread(struct sprof_counters *counters, int32_t tid,
                                  enum sprof_placement place, struct sprof_error *error)
{
    int error_number = 0;
    for (uint32_t i = 0; error_number == 0 && i < counters->setup->recipes.count; i++)
        if (counters->setup->recipes.items[i].place == place)
            error_number = open_recipe_on_thread(counters, i, tid, error);
    return error_number;
}

static int32_t owner_of_cpu(uint32_t cpu_index)
{
    return -1 - (int32_t)cpu_index;
}

int sprof_counters_open_on_cpu(struct sprof_counters *counters, uint32_t cpu_index,
                               enum sprof_placement place, const char *cgroup,
                               struct sprof_error *error)
{
    int cpu = counters->plan->cpus.items[cpu_index];
    for (uint32_t i = 0; i < counters->setup->recipes.count; i++) {
        struct sprof_recipe *recipe = &counters->setup->recipes.items[i];
        if (recipe->place != place || !sprof_recipe_covers(recipe, cpu))
            continue;
        int fd = open_member_on_cpu(
            counters->system, &recipe->attr,
            sprof_event_is_software(&recipe->attr, PERF_COUNT_SW_BPF_OUTPUT) ? NULL : cgroup, cpu,
            leader_fd_of(counters, recipe, owner_of_cpu(cpu_index), cpu_index));
        int error_number = add(counters, (struct sprof_counter){.fd = fd,
                                                                .owner = owner_of_cpu(cpu_index),
                                                                .recipe = i,
                                                                .cpu_index = cpu_index});
        if (error_number != 0) {
            sprof_explain_cpu_refusal(name_of(recipe), cpu, error_number, error);
            return error_number;
        }
    }
    return 0;
}

struct sprof_counter *sprof_counters_find(const struct sprof_counters *counters, uint64_t id)
{
    const uint32_t *index = sprof_map_find(&counters->index_of_id, &id, sizeof(id));
    return index ? &counters->all.items[*index] : NULL;
}

int sprof_counters_live_fd(const struct sprof_counters *counters)
{
    bool any = counters->ended_count < counters->live_fds.count;
    return any ? counters->live_fds.items[counters->ended_count] : -1;
}

void sprof_counters_skip_ended(struct sprof_counters *counters)
{
    for (;; counters->ended_count++) {
        struct pollfd watch = {.fd = sprof_counters_live_fd(counters)};
        if (watch.fd < 0 || poll(&watch, 1, 0) <= 0)
            return;
    }
}

static void disable(const struct sprof_counters *counters, bool auxiliaries)
{
    for (size_t i = 0; i < counters->all.count; i++) {
        const struct sprof_counter *counter = &counters->all.items[i];
        if (counter->fd >= 0 && !sprof_recipe_of(counters, counter)->request == auxiliaries)
            ioctl(counter->fd, PERF_EVENT_IOC_DISABLE, 0);
    }
}

/* Sampling stops first, so that the last samples have their mappings and their stacks. */
void sprof_counters_disable(const struct sprof_counters *counters)
{
    if (counters->bpf)
        sprof_bpf_stop_probes(counters->bpf);
    disable(counters, false);
    disable(counters, true);
}

/* A counter that cannot be read keeps its last reading. */
static void read_counter(struct sprof_counter *counter, struct sprof_event_totals *totals)
{
    struct sprof_event_totals reading = {0};
    if (counter->fd < 0 || read(counter->fd, &reading, sizeof(reading)) <= 0)
        return;
    totals->counted += reading.counted - counter->reading.counted;
    totals->running_ns += reading.running_ns - counter->reading.running_ns;
    totals->lost += reading.lost - counter->reading.lost;
    counter->reading = reading;
}

/* Reads one owner's counters of one recipe, and returns how many they are. A thread's enabled time
 * passes on whichever CPU it runs, so it counts once for them all. */
static size_t read_group(struct sprof_counters *counters, struct sprof_counter *first)
{
    struct sprof_event_totals *totals = &counters->totals.items[first->recipe];
    const struct sprof_counter *end =
        first->owner < 0 ? first + 1 : counters->all.items + counters->all.count;
    uint64_t enabled_before_ns = 0;
    uint64_t enabled_ns = 0;
    struct sprof_counter *counter = first;
    for (; counter < end && counter->owner == first->owner && counter->recipe == first->recipe;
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
    for (size_t done = 0; done < SPROF_MIN(most, counters->all.count);) {
        size_t count = read_group(counters, &counters->all.items[counters->next_to_read]);
        counters->next_to_read = (counters->next_to_read + count) % counters->all.count;
        done += count;
    }
    for (size_t i = 0; i < counters->totals.count; i++) {
        const struct sprof_recipe *recipe = &counters->setup->recipes.items[i];
        if (recipe->bpf_jobs & SPROF_BPF_PROBES)
            counters->totals.items[i].counted = sprof_bpf_probe(counters->bpf, recipe->event)->hits;
    }
}

void sprof_counters_retire_cpu(struct sprof_counters *counters, uint32_t cpu_index)
{
    for (size_t i = 0; i < counters->all.count; i++) {
        struct sprof_counter *counter = &counters->all.items[i];
        if (counter->owner != owner_of_cpu(cpu_index) || counter->fd < 0)
            continue;
        read_group(counters, counter);
        close(counter->fd);
        counter->fd = -1;
    }
}
