/* A source yields records in time order, and a filter decides which of them are collected. */
#ifndef SPROF_SOURCE_SOURCE_H
#define SPROF_SOURCE_SOURCE_H

#include "decode/record.h"
#include "sprof/error.h"

/* A record, and the index in the run of the event that wrote it. Records of sprof's own auxiliary
 * events have an index of SPROF_MAX_EVENTS or more. */
struct sprof_event_record {
    struct sprof_record record;
    uint32_t event;
    int32_t owner; /* the thread that the event was opened on, or 0 */
    bool is_from_probe;
    bool is_from_burst;
    bool has_bpf_copy; /* its registers and stack came in the records just before it */
};

/* CPU time that a source's own work added to the target's. */
struct sprof_overhead {
    uint64_t cpu_ns;     /* by the events' clock */
    uint64_t charged_ns; /* by the scheduler's */
    uint64_t user_ns;    /* the part of that charged as user time */
};

struct sprof_source {
    void *context;
    /* Readable when the source wants draining; -1 for none. */
    int (*fd)(void *context);
    /* Starts a round over the records up to a time that has passed. Never waits. */
    bool (*begin)(void *context, uint64_t horizon_ns, struct sprof_error *error);
    /* Frees the last record, and gives the round's next. False when there is none. */
    bool (*next)(void *context, struct sprof_event_record *taken);

    /* The rest may be NULL. */
    /* Takes no more samples. One last round follows. */
    void (*stop)(void *context);
    /* Adds its own so far. */
    void (*add_overhead)(void *context, struct sprof_overhead *overhead);
    /* After the last round: notes in the run what went wrong. */
    void (*settle)(void *context);
};

enum sprof_disposal {
    SPROF_KEEP,
    SPROF_COUNT,     /* it is the target's, but only its weight is wanted */
    SPROF_FOREIGN,   /* the counters took in its work, which is not the target's own */
    SPROF_DUPLICATE, /* the counters took in its work twice */
    SPROF_DISCARD,   /* it stands for no work */
    SPROF_FILTER_FAILED,
};

struct sprof_filter {
    void *context;
    /* Gets each record that earlier filters kept, and may change it. */
    enum sprof_disposal (*check)(void *context, struct sprof_event_record *taken,
                                 struct sprof_error *error);
};

static inline enum sprof_disposal sprof_filter_out_of_memory(struct sprof_error *error)
{
    sprof_out_of_memory(error);
    return SPROF_FILTER_FAILED;
}

#endif
