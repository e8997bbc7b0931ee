/* A profile's samples by interval of time, for --by time. */
#ifndef SPROF_VIEW_INTERVALS_H
#define SPROF_VIEW_INTERVALS_H

#include "table/table.h"

/* The detail of a row. Weights are the lead event's. */
struct sprof_interval {
    uint64_t start_ns; /* as recordings give their starts */
    uint64_t length_ns;
    uint64_t recorded_ns; /* how much of it some recording covers */
    double weight;
    struct sprof_subject hottest; /* its function; none without samples */
    double hottest_weight;
    /* Its heaviest slice, if it is longer than one. */
    uint64_t peak_start_ns;
    uint64_t peak_length_ns;
    double peak_weight;
    /* These two are the same in every row. */
    double most_weight;
    double cpu_ns_a_weight; /* NAN when the event does not measure time */
};

/* Adds a row for each interval that a recording covers, in the order of time. A `length_ns` of 0
 * chooses a round one that fills a screen. */
bool sprof_add_intervals(struct sprof_table *table, uint64_t length_ns, struct sprof_error *error);

#endif
