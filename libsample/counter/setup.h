/* Decides where each of a plan's events is opened, and in which forms. It makes no system call. */
#ifndef SPROF_COUNTER_SETUP_H
#define SPROF_COUNTER_SETUP_H

#include "event/plan.h"
#include "support/random.h"
#include "target/target.h"

/* sprof's auxiliary events, numbered after any of a run. */
enum {
    SPROF_TRACKER = SPROF_MAX_EVENTS, /* reports mappings, names, forks and exits */
    /* Is not inherited. Without it the kernel swaps a parent's timers with its child's, and the
     * parent's unfinished period dies with the child. */
    SPROF_ANCHOR,
    SPROF_STACK_OUTPUT, /* carries the BPF program's copies */
    SPROF_LEADER,       /* of the group of an event that needs one */
};

enum sprof_placement {
    SPROF_ON_ALL_THREADS, /* of the target's processes; those that start later inherit */
    SPROF_ON_CHOSEN_THREADS,
    SPROF_ON_ALL_CPUS,
    SPROF_ON_SAMPLED_CPUS,
};

/* An inherited event cannot be changed, only enabled and disabled. So each form that a thread's
 * timer may need is opened at the start. A gear is a set of these, and picks one form. */
enum {
    SPROF_GEAR_BURSTS = 1 << 0,
    SPROF_GEAR_LARGE_COPY = 1 << 1,
    SPROF_GEAR_COUNT = 1 << 2
};

/* One form of an event. */
struct sprof_recipe {
    struct perf_event_attr attr;
    const struct sprof_event_request *request; /* NULL for an auxiliary event but a leader */
    uint32_t event;
    enum sprof_placement place;
    unsigned gears;      /* bit N: it is enabled in gear N; 0: always */
    bool is_burst;       /* it runs at the burst factor times its rate, for that part of the time */
    unsigned bpf_jobs;   /* a set of enum sprof_bpf_job */
    uint64_t weight;     /* of a sample that carries none */
    bool keeps_time;     /* it is enabled for exactly the target's CPU time */
    bool follows_thread; /* one event for whichever CPU, since it writes to no ring */
    uint32_t leader;     /* 1 + the index of the recipe that leads its group, or 0 */
};

/* What the machine and the user's rights allow. */
struct sprof_means {
    bool may_use_cpus;
    bool has_bpf;
    bool is_sparse; /* the target uses a small part of a large machine */
    uint64_t descriptors;
    uint64_t rate_limit_hz;
    uint64_t ring_size; /* 0 while unknown */
    struct sprof_random random;
};

/* Zeroed, it is empty. */
struct sprof_setup {
    SPROF_VEC(struct sprof_recipe) recipes;
    bool timers_on_cpus;
    bool trackers_on_cpus;
    unsigned gear_choices; /* those SPROF_GEAR_* bits that there are forms for */
    uint32_t burst_factor;
    uint64_t rate_hz; /* of all sampled events, in a second of CPU time */
    uint64_t rate_limit_hz;
    /* In bytes. 0 when no stack is copied. */
    uint32_t first_copy_size;
    uint32_t largest_copy_size;
    bool copies_by_bpf;
    bool lacks_copies; /* some event shuns the kernel's, and so has only frame pointers */
    bool filters_by_bpf;
    /* For notes: what there were too few descriptors for. */
    uint64_t descriptors_for_threads;
    bool lacks_bursts;
};

/* Replaces what the setup holds. It points into the plan. Fails if descriptors are too few. */
bool sprof_setup_make(struct sprof_setup *setup, const struct sprof_plan *plan,
                      const struct sprof_target *target, const struct sprof_record_options *options,
                      struct sprof_means means, struct sprof_error *error);

/* Fills an empty setup from a plan for counting. False when memory runs out. */
bool sprof_setup_for_counting(struct sprof_setup *setup, const struct sprof_plan *plan,
                              const struct sprof_target *target);
void sprof_setup_clear(struct sprof_setup *setup);

/* Bit N is set if some recipe has the set of BPF jobs N. */
unsigned sprof_setup_bpf_job_sets(const struct sprof_setup *setup);

/* 1 + the index of the last event that is a probe, or 0. */
uint32_t sprof_setup_probe_count(const struct sprof_setup *setup);

/* True when the rings hold only the target's samples, but everybody's forks and mappings, and the
 * kernel counts the losses of each apart. Those of the latter are then no lost samples. */
bool sprof_hears_of_strangers(const struct sprof_setup *setup);

bool sprof_recipe_covers(const struct sprof_recipe *recipe, int cpu);

static inline bool sprof_recipe_is_on_cpus(const struct sprof_recipe *recipe)
{
    return recipe->place == SPROF_ON_ALL_CPUS || recipe->place == SPROF_ON_SAMPLED_CPUS;
}

/* True for a clock or cycles, at a period of sprof's choosing. */
bool sprof_request_is_timer(const struct sprof_event_request *request);

/* A period for a timer that is off its nominal one, either way, by a random share from 1.5% up to
 * `widest`. A loop that runs at the rate asked for, or near it, then drifts through all phases. */
uint64_t sprof_dither(const struct sprof_event_request *request, uint64_t rate_limit_hz,
                      double widest, struct sprof_random *random);

#endif
