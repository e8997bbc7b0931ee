/* Hands the kernel records of a perf.data file to a collector, with what the file says of them. */
#ifndef SPROF_IMPORT_FEED_H
#define SPROF_IMPORT_FEED_H

#include "collect/collector.h"
#include "decode/group.h"
#include "host/past.h"
#include "import/off_cpu.h"
#include "sprof/reader.h"

/* Set the first four fields and zero the rest. */
struct sprof_feed {
    struct sprof_metadata *metadata;
    struct sprof_catalog *catalog;
    struct sprof_sink sink;
    const struct sprof_read_options *options;

    struct sprof_collector *collector; /* made at the first record, once the machine is known */
    struct sprof_past_host past;
    uint32_t first_module; /* those before it in the catalog are of other recordings */
    bool knows_kernel;
    bool kernel_lacks_build_id;
    bool saw_kernel_sample;
    struct sprof_group_reader groups;
    struct sprof_off_cpu off_cpu;
    uint64_t lost_in_rings;
    uint64_t lost_at_close;
    uint64_t lost_in_hardware;
    uint64_t late;
    uint64_t malformed;
    bool saw_foreign_stack;
};

/* As the `deliver` of struct sprof_time_order, with the feed as its context. */
bool sprof_feed_take(void *context, const struct perf_event_header *header, uint32_t source,
                     uint64_t time_ns, struct sprof_error *error);

/* Completes the run and the catalog. */
bool sprof_feed_finish(struct sprof_feed *feed, struct sprof_error *error);

void sprof_feed_clear(struct sprof_feed *feed);

#endif
