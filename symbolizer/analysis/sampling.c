#include "analysis/sampling.h"

#include <linux/perf_event.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "sprof/recorder.h"
#include "support/clock.h"

static bool says(const struct sprof_run *run, const char *key, const char *value)
{
    const char *found = sprof_run_property(run, key);
    return found && strcmp(found, value) == 0;
}

unsigned sprof_scope_of(const struct sprof_run *run)
{
    if (says(run, SPROF_PROPERTY_SCOPE, "cpu"))
        return SPROF_SAMPLED_ON_CPUS;
    return says(run, SPROF_PROPERTY_SCOPE, "thread") ? SPROF_SAMPLED_ON_THREADS : 0;
}

/* Only sprof's own recorder states a scope, and only its silence about the copy means anything. */
unsigned sprof_stack_copy_of(const struct sprof_run *run)
{
    if (sprof_run_property(run, SPROF_PROPERTY_STACK_COPY))
        return says(run, SPROF_PROPERTY_STACK_COPY, "bpf") ? SPROF_COPIED_BY_BPF : 0;
    return sprof_scope_of(run) ? SPROF_COPIED_BY_KERNEL : 0;
}

static void add_if_known(struct sprof_tally *sum, struct sprof_tally more)
{
    if (more.known)
        sprof_tally_add(sum, more.value);
}

struct sprof_tally sprof_burst_samples(const struct sprof_run *run)
{
    struct sprof_tally samples = {0};
    for (uint32_t i = 0; i < run->event_count; i++)
        add_if_known(&samples, run->events[i].tallies[SPROF_EVENT_BURST_SAMPLES]);
    return samples;
}

static bool is_timer(const struct sprof_event *event)
{
    enum sprof_event_unit unit = sprof_event_unit(event);
    return unit == SPROF_UNIT_CPU_NS || unit == SPROF_UNIT_WALL_NS;
}

uint64_t sprof_period_ns(const struct sprof_event *event)
{
    if (event->frequency > 0)
        return SPROF_NS_PER_S / event->frequency;
    return is_timer(event) ? event->period : 0;
}

unsigned sprof_rate_option_of(const struct sprof_run *run)
{
    unsigned options = 0;
    for (uint32_t i = 0; i < run->event_count; i++) {
        const struct sprof_event *event = &run->events[i];
        bool has_own_pace = event->flags & (SPROF_EVENT_IS_STEPPED | SPROF_EVENT_IS_WALL_CLOCK);
        if (!has_own_pace && sprof_event_role(event) == SPROF_ROLE_SAMPLED)
            options |= event->period > 0 ? SPROF_RATE_BY_PERIOD : SPROF_RATE_BY_FREQUENCY;
    }
    return options;
}

const char *sprof_sample_less_advice(const struct sprof_run *run)
{
    unsigned options = sprof_rate_option_of(run);
    if (!(options & SPROF_RATE_BY_PERIOD))
        return "lower the rate (-F)";
    return options & SPROF_RATE_BY_FREQUENCY ? "lower the rate (-F) or raise the period (-c)"
                                             : "raise the period (-c)";
}

static unsigned trigger_of(const struct sprof_event *event)
{
    static const char probe_prefix[] = "uprobe:";
    if (strncasecmp(event->name, probe_prefix, strlen(probe_prefix)) == 0)
        return SPROF_SAMPLED_BY_PROBE;
    if (event->type == PERF_TYPE_TRACEPOINT)
        return SPROF_SAMPLED_BY_TRACEPOINT;
    return is_timer(event) ? SPROF_SAMPLED_BY_TIMER : SPROF_SAMPLED_BY_COUNTER;
}

const char *sprof_trigger_name(unsigned trigger)
{
    switch (trigger) {
    case 0:
        return NULL;
    case SPROF_SAMPLED_BY_TIMER:
        return "timer";
    case SPROF_SAMPLED_BY_COUNTER:
        return "counter";
    case SPROF_SAMPLED_BY_PROBE:
        return "probe";
    case SPROF_SAMPLED_BY_TRACEPOINT:
        return "tracepoint";
    default:
        return "mixed";
    }
}

static const char *trigger_words(unsigned trigger)
{
    switch (trigger) {
    case SPROF_SAMPLED_BY_TIMER:
        return "a timer";
    case SPROF_SAMPLED_BY_COUNTER:
        return "a counter";
    case SPROF_SAMPLED_BY_TIMER | SPROF_SAMPLED_BY_COUNTER:
        return "a timer or counter";
    case SPROF_SAMPLED_BY_PROBE:
        return "a probe";
    case SPROF_SAMPLED_BY_TRACEPOINT:
        return "a tracepoint";
    default:
        return "an event";
    }
}

struct sprof_sampling sprof_sampling_of(const struct sprof_run *run, const char *event,
                                        uint64_t samples)
{
    struct sprof_sampling sampling = {.scope = sprof_scope_of(run),
                                      .stack_copy = sprof_stack_copy_of(run),
                                      .samples = samples,
                                      .burst_samples = sprof_burst_samples(run)};
    sampling.burst_samples.known |= sampling.scope != 0;
    for (uint32_t i = 0; i < run->event_count; i++)
        if (strcasecmp(run->events[i].name, event) == 0)
            sampling.trigger |= trigger_of(&run->events[i]);
    return sampling;
}

void sprof_sampling_add(struct sprof_sampling *all, const struct sprof_sampling *more)
{
    all->trigger |= more->trigger;
    all->scope |= more->scope;
    all->stack_copy |= more->stack_copy;
    all->samples += more->samples;
    add_if_known(&all->burst_samples, more->burst_samples);
}

double sprof_burst_share(const struct sprof_sampling *sampling)
{
    if (!sampling->burst_samples.known)
        return NAN;
    return sampling->samples > 0
               ? fmin(1, (double)sampling->burst_samples.value / (double)sampling->samples)
               : 0;
}

struct sprof_sampling_words sprof_describe_sampling(const struct sprof_sampling *sampling)
{
    static const char *const scopes[] = {NULL, "thread", "CPU", "thread or CPU"};
    static const char *const copies[] = {"", ", stacks copied by the kernel",
                                         ", stacks copied by BPF",
                                         ", stacks copied by the kernel or BPF"};
    struct sprof_sampling_words words = {""};
    if (!sampling->scope)
        return words;
    char bursts[sizeof(", in bursts for 100% of the samples")] = "";
    double share = sprof_burst_share(sampling);
    /* So that 100% means all, and some is never 0%. */
    if (share > 0)
        snprintf(bursts, sizeof(bursts), ", in bursts for %.0f%% of the samples",
                 fmax(1, floor(100 * share + 1e-9)));
    snprintf(words.text, sizeof(words.text), "%s on each %s%s%s", trigger_words(sampling->trigger),
             scopes[sampling->scope], bursts, copies[sampling->stack_copy]);
    return words;
}
