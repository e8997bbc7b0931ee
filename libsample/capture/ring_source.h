/* The CPUs' rings as one source of decoded records. */
#ifndef SPROF_CAPTURE_RING_SOURCE_H
#define SPROF_CAPTURE_RING_SOURCE_H

#include "capture/merge.h"
#include "counter/counters.h"
#include "source/source.h"

/* Zeroed, it is closed. */
struct sprof_ring_source {
    struct sprof_counters *counters;
    SPROF_VEC(struct sprof_layout) layouts; /* of the setup's recipes */
    struct sprof_merge merge;
    int poll_fd;
    bool holds_record;
    uint64_t clock_offset_ns;
    uint64_t announced_lost; /* the sum of the kernel's records of losses */
};

/* `counters` must outlive it. Close it whatever the result. */
bool sprof_ring_source_open(struct sprof_ring_source *rings, struct sprof_counters *counters,
                            struct sprof_error *error);
struct sprof_source sprof_ring_source(struct sprof_ring_source *rings);
void sprof_ring_source_close(struct sprof_ring_source *rings);

#endif
