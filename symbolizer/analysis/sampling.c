#include "analysis/sampling.h"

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
            sampling.trigger |=
                is_timer(&run->events[i]) ? SPROF_SAMPLED_BY_TIMER : SPROF_SAMPLED_BY_COUNTER;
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
    static const char *const triggers[] = {"an event", "a timer", "a counter",
                                           "a timer or counter"};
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
    snprintf(words.text, sizeof(words.text), "%s on each %s%s%s", triggers[sampling->trigger],
             scopes[sampling->scope], bursts, copies[sampling->stack_copy]);
    return words;
}
