/* Turns the totals of a set's counters into one count for each event. */
#ifndef SPROF_STAT_COUNTS_H
#define SPROF_STAT_COUNTS_H

#include "counter/counters.h"
#include "sprof/counting.h"

/* Sets the CPU time and the items from the totals as last read, less `before`, which may be NULL.
 */
void sprof_gather_counts(const struct sprof_counters *counters,
                         const struct sprof_event_totals *before, struct sprof_counts *counts);

#endif
