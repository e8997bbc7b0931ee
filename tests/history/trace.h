/* Every instruction that "branchy" executes from main() to exit(), and samples cut from that. */
#ifndef SPROF_TESTS_TRACE_H
#define SPROF_TESTS_TRACE_H

#include "code/listing.h"
#include "history/branchy.h"

#define TRACE_ROUNDS 6000
#define TRACE_DEPTH 32

/* Traces under Valgrind, once for all the tests. False when that cannot be done. */
bool take_trace(void);

/* How often the instruction at an address ran, and how often it branched. */
uint64_t trace_executions(uint64_t address);
uint64_t trace_taken(uint64_t address);

struct cut {
    const char *event;
    struct perf_event_attr attr;
    const listing *untaken_count; /* if not NULL, its conditionals count even when not taken */
    uint64_t only_at;             /* if not 0, the event is this instruction */
};

/* Writes perf.data with a sample every `attr.sample_period` taken branches, and the same samples
 * as perf script prints them in perf.script. */
void cut_trace(struct cut cut);

#endif
