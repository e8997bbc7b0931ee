/* The open events of a recording, each made from one of the setup's recipes. */
#ifndef SPROF_COUNTER_COUNTERS_H
#define SPROF_COUNTER_COUNTERS_H

#include "bpf/program.h"
#include "counter/cpu_rings.h"
#include "counter/setup.h"

/* Laid out as the read format. */
struct sprof_event_totals {
    uint64_t counted;
    uint64_t enabled_ns;
    uint64_t running_ns;
    uint64_t lost; /* 0 before Linux 6.0 */
};

struct sprof_counter {
    int fd;        /* -1 once it is retired */
    int32_t owner; /* a thread, or below 0 for a CPU */
    uint32_t recipe;
    uint32_t cpu_index;                /* in the plan's CPUs */
    struct sprof_event_totals reading; /* with those of the tasks that inherited it */

    /* A timer on a CPU gets a new period now and then. */
    uint64_t weight;
    uint64_t earlier_weight;
    uint64_t changed_ns;
    uint64_t samples_since_change;
};

/* The owner sets the first six fields, and zeroes the rest. */
struct sprof_counters {
    const struct sprof_system *system;
    const struct sprof_plan *plan;
    struct sprof_setup *setup;
    const struct sprof_cpu_rings *rings; /* NULL if all events are only counted */
    const struct sprof_bpf *bpf;         /* NULL if no recipe has a job for it */
    struct sprof_run *run;

    SPROF_VEC(struct sprof_counter) all; /* those of one owner and recipe are adjacent */
    struct sprof_map index_of_id;
    SPROF_VEC(int) live_fds; /* between them they cover the sampled tasks */
    size_t ended_count;      /* the leading ones whose tasks have all ended */
    size_t next_to_read;
    SPROF_VEC(struct sprof_event_totals) totals; /* of each recipe, as last read */
};

void sprof_counters_close(struct sprof_counters *counters);

/* Opens the recipes of one place on a thread. 0, or the errno with the error set; what had been
 * opened by then stays. */
int sprof_counters_open_on_thread(struct sprof_counters *counters, int32_t tid,
                                  enum sprof_placement place, struct sprof_error *error);

/* Likewise on a CPU. `cgroup` is a folder, or NULL for all that runs there. */
int sprof_counters_open_on_cpu(struct sprof_counters *counters, uint32_t cpu_index,
                               enum sprof_placement place, const char *cgroup,
                               struct sprof_error *error);

/* Closes a CPU's own counters. What they counted stays in the totals. */
void sprof_counters_retire_cpu(struct sprof_counters *counters, uint32_t cpu_index);

/* The counter that wrote a record, or whose heir did; or NULL. Valid until the next is opened. */
struct sprof_counter *sprof_counters_find(const struct sprof_counters *counters, uint64_t id);

static inline const struct sprof_recipe *sprof_recipe_of(const struct sprof_counters *counters,
                                                         const struct sprof_counter *counter)
{
    return &counters->setup->recipes.items[counter->recipe];
}

/* A descriptor that hangs up when some of the sampled tasks have ended; -1 once all have. Polling
 * it can take a ring's wake-up, so ask for POLLIN too. */
int sprof_counters_live_fd(const struct sprof_counters *counters);

/* Call it when that descriptor has hung up. */
void sprof_counters_skip_ended(struct sprof_counters *counters);

void sprof_counters_disable(const struct sprof_counters *counters);

/* Updates the totals, which take in ended tasks too, from about `most` of the counters. The next
 * call goes on from there. */
void sprof_counters_read(struct sprof_counters *counters, size_t most);

/* A descriptor, or minus the errno. */
int sprof_open_on_cpu(const struct sprof_system *system, struct perf_event_attr *attr,
                      const char *cgroup, int cpu);

#endif
