/* Makes the event wall-clock from a file's time off the CPU: that of perf record --off-cpu, or the
 * time from a sample at each context switch until its thread is back, as with simpleperf's
 * --trace-offcpu. The samples of a CPU clock add the time on it. */
#ifndef SPROF_IMPORT_OFF_CPU_H
#define SPROF_IMPORT_OFF_CPU_H

#include "collect/collector.h"
#include "import/metadata.h"

/* Zeroed, it is ready. */
struct sprof_off_cpu {
    struct sprof_collector *collector; /* NULL until it is known that the file has such time */
    bool is_planned;
    uint32_t event;
    uint32_t clock_event; /* these two may be SPROF_NO_ID */
    uint32_t switch_event;
    struct sprof_map absent; /* the threads that are off the CPU */
};

/* Call it once the file's own events are in the run. False when memory runs out. */
bool sprof_off_cpu_plan(struct sprof_off_cpu *off_cpu, const struct sprof_metadata *metadata,
                        struct sprof_collector *collector);

/* For a sample of perf's off-CPU event. `end_ns` is the latest time so far. */
bool sprof_off_cpu_take_wait(struct sprof_off_cpu *off_cpu, struct sprof_record record,
                             uint64_t end_ns, struct sprof_error *error);

/* For any other record, just after the collector has had it. */
bool sprof_off_cpu_follow(struct sprof_off_cpu *off_cpu, const struct sprof_record *record,
                          uint32_t event, struct sprof_error *error);

/* Counts the waits that outlast the recording. */
bool sprof_off_cpu_finish(struct sprof_off_cpu *off_cpu, uint64_t end_ns,
                          struct sprof_error *error);
void sprof_off_cpu_clear(struct sprof_off_cpu *off_cpu);

#endif
