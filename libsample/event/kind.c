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

static bool fires_in_kernel(const struct perf_event_attr *attr)
{
    return sprof_event_is_software(attr, PERF_COUNT_SW_CONTEXT_SWITCHES) ||
           sprof_event_is_software(attr, PERF_COUNT_SW_CPU_MIGRATIONS) ||
           sprof_event_is_software(attr, PERF_COUNT_SW_CGROUP_SWITCHES) ||
           attr->type == PERF_TYPE_TRACEPOINT;
}

const struct sprof_event_kind *sprof_kind_of(const struct perf_event_attr *attr)
{
    if (sprof_event_is_clock(attr))
        return &cpu_time;
    if (sprof_event_is_hardware(attr, PERF_COUNT_HW_CPU_CYCLES))
        return &cycles;
    if (sprof_event_uses_counter(attr))
        return &hardware;
    return fires_in_kernel(attr) ? &in_kernel : &software;
}
