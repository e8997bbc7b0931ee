#include "import/off_cpu.h"

#include <string.h>

#include "event/describe.h"
#include "event/names.h"

struct absence {
    int32_t pid;
    int32_t tid;
    uint64_t since_ns;
    bool was_preempted;
};

static bool samples_each_switch(const struct sprof_perf_source *source)
{
    bool is_switch = sprof_event_is_software(&source->attr, PERF_COUNT_SW_CONTEXT_SWITCHES) ||
                     (source->name && strcmp(source->name, "sched:sched_switch") == 0);
    return is_switch && !source->attr.freq && source->attr.sample_period == 1;
}

bool sprof_off_cpu_plan(struct sprof_off_cpu *off_cpu, const struct sprof_metadata *metadata,
                        struct sprof_collector *collector)
{
    if (off_cpu->is_planned)
        return true;
    *off_cpu = (struct sprof_off_cpu){.is_planned = true,
                                      .event = metadata->run->event_count,
                                      .clock_event = SPROF_NO_ID,
                                      .switch_event = SPROF_NO_ID,
                                      .absent = SPROF_MAP_OF(struct absence)};
    bool has_waits = false;
    bool shows_returns = metadata->traces_off_cpu;
    const struct sprof_perf_sources *sources = &metadata->sources;
    for (size_t i = sources->all.count; i-- > 0;) {
        const struct sprof_perf_source *source = &sources->all.items[i];
        has_waits |= sprof_perf_source_is_off_cpu(source);
        shows_returns |= source->attr.context_switch;
        if (sprof_event_is_clock(&source->attr))
            off_cpu->clock_event = source->event;
        else if (samples_each_switch(source))
            off_cpu->switch_event = source->event;
    }
    if (has_waits || !shows_returns || sources->has_untimed)
        off_cpu->switch_event = SPROF_NO_ID;
    if ((!has_waits && off_cpu->switch_event == SPROF_NO_ID) || off_cpu->event == SPROF_MAX_EVENTS)
        return true;
    off_cpu->collector = collector;
    struct sprof_event event = sprof_describe_wall_clock(0);
    return sprof_run_add_event(metadata->run, &event) &&
           sprof_run_note(
               metadata->run,
               "wall-clock comes from the file's time off the CPU%s: it lacks waits that "
               "began before the recording, and knows a state only by function names",
               off_cpu->clock_event == SPROF_NO_ID ? " alone" : "");
}

/* Since perf 6.16 the sample is in the raw data: two ids, the time, and the chain. The ids' order
 * differs between versions, and a process is older than its other threads. */
static bool unpack(struct sprof_record *record)
{
    struct sprof_raw_sample *sample = &record->sample;
    struct sprof_cursor raw = sprof_cursor_over(sample->raw, sample->raw_size);
    int32_t one = (int32_t)sprof_cursor_u32(&raw);
    int32_t other = (int32_t)sprof_cursor_u32(&raw);
    record->pid = SPROF_MIN(one, other);
    record->tid = SPROF_MAX(one, other);
    sample->period = sprof_cursor_u64(&raw);
    sample->callchain_count = sprof_cursor_u64(&raw);
    return sprof_cursor_array(&raw, sample->callchain_count, sizeof(uint64_t)) != NULL;
}

bool sprof_off_cpu_take_wait(struct sprof_off_cpu *off_cpu, struct sprof_record record,
                             uint64_t end_ns, struct sprof_error *error)
{
    enum {
        CHAIN_OFFSET = 3 * sizeof(uint64_t),
        LONGEST_CHAIN = 128
    };
    struct sprof_raw_sample *sample = &record.sample;
    /* Raw data is not aligned. */
    uint64_t chain[LONGEST_CHAIN] = {0};
    if (!off_cpu->collector || (sample->raw && !unpack(&record)))
        return true;
    if (sample->raw) {
        sample->callchain_count = SPROF_MIN(sample->callchain_count, LONGEST_CHAIN);
        sample->callchain =
            memcpy(chain, sample->raw + CHAIN_OFFSET, sample->callchain_count * sizeof(*chain));
        sample->ip = chain[1];
    }
    record.misc = PERF_RECORD_MISC_USER;
    record.cpu = SPROF_UNKNOWN_CPU;
    record.time_ns = end_ns;
    sample->stack_source = SPROF_FROM_SAMPLE_AND_HELD;
    sample->state = SPROF_STATE_OTHER;
    return sprof_collector_take(off_cpu->collector, &record, off_cpu->event, error);
}

static bool end_absence(struct sprof_off_cpu *off_cpu, struct absence *absence, uint64_t time_ns,
                        struct sprof_error *error)
{
    const struct sprof_record wait = {
        .type = PERF_RECORD_SAMPLE,
        .pid = absence->pid,
        .tid = absence->tid,
        .cpu = SPROF_UNKNOWN_CPU,
        .time_ns = time_ns,
        .sample = {.period = time_ns - SPROF_MIN(time_ns, absence->since_ns),
                   .stack_source = SPROF_FROM_HELD,
                   .state = absence->was_preempted ? SPROF_STATE_RUNNABLE : SPROF_STATE_OTHER}};
    sprof_map_remove(&off_cpu->absent, absence);
    return wait.sample.period == 0 ||
           sprof_collector_take(off_cpu->collector, &wait, off_cpu->event, error);
}

static bool begin_absence(struct sprof_off_cpu *off_cpu, struct sprof_record record,
                          struct sprof_error *error)
{
    struct absence *absence =
        sprof_map_put(&off_cpu->absent, &record.tid, sizeof(record.tid), NULL);
    if (!absence)
        return sprof_out_of_memory(error);
    *absence = (struct absence){record.pid, record.tid, record.time_ns, false};
    record.sample.period = 0;
    record.sample.stack_source = SPROF_FROM_SAMPLE_AND_HELD;
    record.sample.state = SPROF_STATE_OTHER;
    return sprof_collector_take(off_cpu->collector, &record, off_cpu->event, error);
}

static bool add_running(struct sprof_off_cpu *off_cpu, struct sprof_record record,
                        struct sprof_error *error)
{
    record.sample = (struct sprof_raw_sample){.period = record.sample.period,
                                              .stack_source = SPROF_FROM_PREVIOUS,
                                              .state = SPROF_STATE_RUNNING};
    return sprof_collector_take(off_cpu->collector, &record, off_cpu->event, error);
}

bool sprof_off_cpu_follow(struct sprof_off_cpu *off_cpu, const struct sprof_record *record,
                          uint32_t event, struct sprof_error *error)
{
    /* 0 is a CPU's idle task. */
    if (!off_cpu->collector || record->tid <= 0)
        return true;
    bool is_sample = record->type == PERF_RECORD_SAMPLE;
    if (is_sample && event == off_cpu->clock_event && !add_running(off_cpu, *record, error))
        return false;
    struct absence *absence = sprof_map_find(&off_cpu->absent, &record->tid, sizeof(record->tid));
    bool is_switch =
        record->type == PERF_RECORD_SWITCH || record->type == PERF_RECORD_SWITCH_CPU_WIDE;
    if (absence && is_switch && (record->misc & PERF_RECORD_MISC_SWITCH_OUT)) {
        absence->was_preempted = record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;
        return true;
    }
    /* The switch that follows an exit begins no wait. */
    if (record->type == PERF_RECORD_EXIT && absence)
        sprof_map_remove(&off_cpu->absent, absence);
    else if (absence && (is_switch || is_sample) &&
             !end_absence(off_cpu, absence, record->time_ns, error))
        return false;
    return !is_sample || event != off_cpu->switch_event ||
           sprof_collector_has_exited(off_cpu->collector, record->tid) ||
           begin_absence(off_cpu, *record, error);
}

bool sprof_off_cpu_finish(struct sprof_off_cpu *off_cpu, uint64_t end_ns, struct sprof_error *error)
{
    while (sprof_map_count(&off_cpu->absent) > 0)
        if (!end_absence(off_cpu, sprof_map_at(&off_cpu->absent, 0), end_ns, error))
            return false;
    return true;
}

void sprof_off_cpu_clear(struct sprof_off_cpu *off_cpu)
{
    sprof_map_clear(&off_cpu->absent);
}
