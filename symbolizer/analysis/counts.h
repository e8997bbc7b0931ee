/* What the counters read, made up for the time that multiplexing and throttling took from them. */
#ifndef SPROF_ANALYSIS_COUNTS_H
#define SPROF_ANALYSIS_COUNTS_H

#include "analysis/profile.h"

/* All events of one name, as on the core types of a hybrid CPU. What is unknown is 0. */
struct sprof_event_sum {
    uint32_t flags;
    enum sprof_event_unit unit;
    struct sprof_cost sampled;
    double counted;
    double enabled_ns;
    double running_ns; /* the part of that with a counter */
    double active_ns;  /* the part of that when it was not throttled */
    double throttled_ns;
    uint64_t throttles;
    struct sprof_tally lost;
};

struct sprof_event_sum sprof_sum_event(const struct sprof_recording *recording, const char *name);

/* Over all recordings. */
struct sprof_event_sum sprof_measure_event(const struct sprof_profile *profile, const char *name);

bool sprof_is_multiplexed(const struct sprof_event_sum *sum);

/* What makes up for the time off the counter; at least 1. */
double sprof_event_scale(const struct sprof_event_sum *sum);

/* Over all recordings. */
double sprof_mean_scale(const struct sprof_profile *profile, const char *name);
void sprof_scale_cost(struct sprof_cost *cost, double scale);

/* Scales the counts in the profile's cells and bursts. Shares within an event stay as they are. */
void sprof_scale_cells(struct sprof_profile *profile);

/* The CPU time in the modes that the event counted, or 0 when unknown. */
double sprof_counted_time_ns(const struct sprof_run *run, const struct sprof_event_sum *sum);

/* Of the recordings that can tell. NAN when none can. */
double sprof_measure_ipc(const struct sprof_profile *profile);
double sprof_measure_ghz(const struct sprof_profile *profile);

#endif
