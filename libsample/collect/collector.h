/* The collector takes decoded kernel records in time order, from any source. It follows processes
 * and their mappings, unwinds, interns into the catalog, and hands finished samples to a sink. */
#ifndef SPROF_COLLECT_COLLECTOR_H
#define SPROF_COLLECT_COLLECTOR_H

#include "decode/record.h"
#include "process/host.h"
#include "sprof/run.h"
#include "sprof/sample.h"

#define SPROF_ALL_CALLERS UINT32_MAX
#define SPROF_SHED_CALLERS 15

struct sprof_collector_options {
    struct sprof_host *host;
    bool foreign; /* the records are of another architecture, so copies are not unwound */
    /* An event that excludes the kernel gets no kernel frame, even when its interrupt comes late.
     */
    bool hides_kernel_skid;
    bool saves_memory;    /* at a cost in speed when branch histories have very many edges */
    bool follows_data;    /* it keeps all mappings, to say what data addresses are in */
    uint32_t max_callers; /* or SPROF_ALL_CALLERS */
};

/* What a sample gets, for a source that cannot wait. Other records are always taken in full. */
enum sprof_effort {
    SPROF_EFFORT_FULL,
    SPROF_EFFORT_SHED, /* SPROF_SHED_CALLERS at most, and a longer stack is marked as cut */
    SPROF_EFFORT_DROP, /* it is counted as dropped */
};

/* Running totals, by which a source can tell that its stack copy is too small. */
struct sprof_stack_counts {
    uint64_t built;
    uint64_t outgrew_copy; /* ended as SPROF_STACK_CUT_COPY */
};

struct sprof_collector;

/* The host, `catalog` and `run` must outlive its last use. It adds to the run's lost and throttle
 * tallies, and notes what it could not reach. The catalog may be reset between calls, and by the
 * sink. NULL when memory runs out. */
struct sprof_collector *sprof_collector_new(const struct sprof_collector_options *options,
                                            struct sprof_catalog *catalog, struct sprof_run *run,
                                            struct sprof_sink sink);
void sprof_collector_free(struct sprof_collector *collector);

/* `event` is the index, in the run's events, of the event that wrote the record. */
bool sprof_collector_take(struct sprof_collector *collector, const struct sprof_record *record,
                          uint32_t event, struct sprof_error *error);

bool sprof_collector_has_exited(const struct sprof_collector *collector, int32_t tid);

void sprof_collector_set_effort(struct sprof_collector *collector, enum sprof_effort effort);

struct sprof_stack_counts sprof_collector_stack_counts(const struct sprof_collector *collector);

/* Keeps memory bounded in a run that has no end. Call it about once a second, after a drain. */
bool sprof_collector_sweep(struct sprof_collector *collector, struct sprof_error *error);

/* Learns a running process's mappings and thread names from the host, which may also probe
 * its stacks: at attach, once its events are enabled. A process that has gone is no error. */
bool sprof_collector_scan(struct sprof_collector *collector, int32_t pid,
                          struct sprof_error *error);

/* Attaches to the catalog the names and hashes that only the host knows, for the addresses seen
 * so far. Call it before each flush of the recording. It waits for names still being loaded only if
 * `last`, which is for the last flush before the end or a reset of the catalog. */
bool sprof_collector_save_symbols(struct sprof_collector *collector, bool last,
                                  struct sprof_error *error);

/* Waits until the files that samples hit are hashed and cached. Call it once sampling has stopped,
 * before the last symbols are saved. */
void sprof_collector_finish(struct sprof_collector *collector);

#endif
