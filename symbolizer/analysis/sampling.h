/* How samples were taken, as far as their recordings say. */
#ifndef SPROF_ANALYSIS_SAMPLING_H
#define SPROF_ANALYSIS_SAMPLING_H

#include "sprof/run.h"

/* Each of these is a set, since merged recordings may differ. 0 is unknown. */
enum {
    SPROF_SAMPLED_BY_TIMER = 1,
    SPROF_SAMPLED_BY_COUNTER = 2,
    SPROF_SAMPLED_BY_PROBE = 4,
    SPROF_SAMPLED_BY_TRACEPOINT = 8,
};
enum {
    SPROF_SAMPLED_ON_THREADS = 1,
    SPROF_SAMPLED_ON_CPUS = 2,
};
enum {
    SPROF_COPIED_BY_KERNEL = 1,
    SPROF_COPIED_BY_BPF = 2,
};

enum {
    SPROF_RATE_BY_FREQUENCY = 1,
    SPROF_RATE_BY_PERIOD = 2,
};

/* A zeroed one knows nothing. */
struct sprof_sampling {
    unsigned trigger;
    unsigned scope;
    unsigned stack_copy;
    uint64_t samples;
    struct sprof_tally burst_samples;
};

unsigned sprof_scope_of(const struct sprof_run *run);
unsigned sprof_stack_copy_of(const struct sprof_run *run);
unsigned sprof_rate_option_of(const struct sprof_run *run);

/* Like "lower the rate (-F)", by the option that governs the run's events. */
const char *sprof_sample_less_advice(const struct sprof_run *run);

/* "timer", "counter", "probe", "tracepoint" or "mixed". NULL when unknown. */
const char *sprof_trigger_name(unsigned trigger);

/* Of all events. */
struct sprof_tally sprof_burst_samples(const struct sprof_run *run);

/* The CPU time between two samples that was asked for; 0 when unknown. */
uint64_t sprof_period_ns(const struct sprof_event *event);

/* `event` is the name of the one that is shown first, and `samples` are the run's, of all events.
 */
struct sprof_sampling sprof_sampling_of(const struct sprof_run *run, const char *event,
                                        uint64_t samples);
void sprof_sampling_add(struct sprof_sampling *all, const struct sprof_sampling *more);

/* NAN when unknown. */
double sprof_burst_share(const struct sprof_sampling *sampling);

/* Like "a timer on each CPU, stacks copied by BPF". Empty when the scope is unknown. */
struct sprof_sampling_words {
    char text[160];
};
struct sprof_sampling_words sprof_describe_sampling(const struct sprof_sampling *sampling);

#endif
