/* Takes the records of several sources, in time order, through a list of filters to a collector. */
#ifndef SPROF_SOURCE_DISPATCHER_H
#define SPROF_SOURCE_DISPATCHER_H

#include "collect/collector.h"
#include "source/source.h"
#include "support/vec.h"

/* The weight of one event's samples, by what became of them. */
struct sprof_weights {
    uint64_t kept;
    uint64_t foreign;
    uint64_t duplicate;
};

/* Zeroed, it has no sources or filters. Their contexts stay their owners'. */
struct sprof_dispatcher {
    SPROF_VEC(struct sprof_dispatcher_input) inputs;
    SPROF_VEC(struct sprof_filter) filters;
    uint64_t reached_ns;
    struct sprof_weights weights[SPROF_MAX_EVENTS];
};

struct sprof_dispatcher_input {
    struct sprof_source source;
    bool has_record;
    struct sprof_event_record oldest;
};

/* Both are false when memory runs out. Filters run in the order of their adding. */
bool sprof_dispatcher_add_source(struct sprof_dispatcher *dispatcher, struct sprof_source source);
bool sprof_dispatcher_add_filter(struct sprof_dispatcher *dispatcher, struct sprof_filter filter);

/* Hands over the records up to `horizon_ns`, a time that has passed. Their times never go back. */
bool sprof_dispatcher_drain(struct sprof_dispatcher *dispatcher, uint64_t horizon_ns,
                            struct sprof_collector *collector, struct sprof_error *error);

/* Each of these is for all sources. */
void sprof_dispatcher_stop(const struct sprof_dispatcher *dispatcher);
struct sprof_overhead sprof_dispatcher_overhead(const struct sprof_dispatcher *dispatcher);
void sprof_dispatcher_settle(const struct sprof_dispatcher *dispatcher);

void sprof_dispatcher_clear(struct sprof_dispatcher *dispatcher);

#endif
