#include "event/kind.h"

#include "event/names.h"
#include "sprof/recorder.h"

#define STACKS PERF_SAMPLE_CALLCHAIN
#define STACKS_AND_HISTORY (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_BRANCH_STACK)

static const struct sprof_event_kind cpu_time = {
    .unit = SPROF_UNIT_CPU_NS, .default_rate.frequency = SPROF_DEFAULT_FREQUENCY, .fields = STACKS};

static const struct sprof_event_kind cycles = {.unit = SPROF_UNIT_CYCLES,
                                               .default_rate.frequency = SPROF_DEFAULT_FREQUENCY,
                                               .fields = STACKS_AND_HISTORY};

static const struct sprof_event_kind hardware = {.unit = SPROF_UNIT_COUNT,
                                                 .default_rate.frequency = SPROF_DEFAULT_FREQUENCY,
                                                 .fields = STACKS_AND_HISTORY};

static const struct sprof_event_kind software = {
    .unit = SPROF_UNIT_COUNT, .default_rate.frequency = SPROF_DEFAULT_FREQUENCY, .fields = STACKS};

static const struct sprof_event_kind in_kernel = {.unit = SPROF_UNIT_COUNT,
                                                  .default_rate.frequency = SPROF_DEFAULT_FREQUENCY,
                                                  .fields = STACKS,
                                                  .needs_kernel = true};

static const struct sprof_event_kind tracepoint = {
    .unit = SPROF_UNIT_COUNT, .default_rate.period = 1, .fields = STACKS, .needs_kernel = true};

static const struct sprof_event_kind probe = {
    .unit = SPROF_UNIT_COUNT, .default_rate.period = 1, .fields = STACKS};

static bool fires_in_kernel(const struct perf_event_attr *attr)
{
    return sprof_event_is_software(attr, PERF_COUNT_SW_CONTEXT_SWITCHES) ||
           sprof_event_is_software(attr, PERF_COUNT_SW_CPU_MIGRATIONS) ||
           sprof_event_is_software(attr, PERF_COUNT_SW_CGROUP_SWITCHES);
}

const struct sprof_event_kind *sprof_kind_of(const struct perf_event_attr *attr)
{
    if (sprof_event_is_clock(attr))
        return &cpu_time;
    if (sprof_event_is_hardware(attr, PERF_COUNT_HW_CPU_CYCLES))
        return &cycles;
    if (sprof_event_uses_counter(attr))
        return &hardware;
    if (attr->type == PERF_TYPE_TRACEPOINT)
        return &tracepoint;
    if (sprof_event_is_probe(attr))
        return &probe;
    return fires_in_kernel(attr) ? &in_kernel : &software;
}
