/* What sprof and its tracer process say to each other, one message to a packet. */
#ifndef SPROF_STEP_MESSAGE_H
#define SPROF_STEP_MESSAGE_H

#include <linux/perf_event.h>

#include "sprof/recorder.h"
#include "unwind/arch.h"

#define SPROF_BURST_BRANCHES 32

/* The only message to the tracer. It stops when sprof's end of the socket closes. */
struct sprof_step_order {
    int32_t pid;
    uint32_t share_percent;
    uint32_t stack_copy_size;
};

/* The start and the end of a burst are both sent while the thread is stopped. So whoever finds one
 * of its kernel records in a ring can already know whether it belongs to a burst. */
enum sprof_step_news {
    SPROF_BURST_STARTED,
    SPROF_BURST_ENDED,
    SPROF_STEP_REFUSED, /* the kernel would not let the tracer have a thread */
};

struct sprof_burst {
    enum sprof_step_news news;
    int error_number; /* of a refusal */
    int32_t pid;
    int32_t tid;
    uint64_t time_ns;

    /* The rest is for the end of a burst. */
    uint64_t weight_ns;  /* the thread's user time since its last burst */
    uint64_t cpu_ns;     /* what the burst added to the thread's CPU time, by the events' clock */
    uint64_t charged_ns; /* likewise by the scheduler's, which takes in the switches */
    uint64_t user_ns;    /* the part of it charged as user time, in whole ticks */
    uint64_t ip;
    uint64_t registers[SPROF_REG_COUNT];                     /* as a kernel sample has them */
    struct perf_branch_entry branches[SPROF_BURST_BRANCHES]; /* newest first */
    uint32_t branch_count;
    uint32_t stack_size;
    uint8_t stack[]; /* from the stack pointer up */
};

#endif
