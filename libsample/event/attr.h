/* The attrs that sprof would like, before the kernel has had its say. */
#ifndef SPROF_EVENT_ATTR_H
#define SPROF_EVENT_ATTR_H

#include <linux/perf_event.h>
#include <time.h>

#include "sprof/recorder.h"

/* One of the two clocks that hardware events accept. */
#define SPROF_SAMPLE_CLOCK CLOCK_MONOTONIC

/* These two complete the attr of a parsed request. A precise event gets no stack copy, whose bytes
 * would be from a later instruction than its registers. `branch_filter` is 0 for no branches. */
void sprof_attr_for_sampling(struct perf_event_attr *attr,
                             const struct sprof_record_options *options, uint64_t branch_filter);
void sprof_attr_for_counting(struct perf_event_attr *attr,
                             const struct sprof_record_options *options);

void sprof_attr_drop_history(struct perf_event_attr *attr);

/* Adds the address to a completed attr; and for hardware, the level and the latency. */
void sprof_attr_sample_data(struct perf_event_attr *attr);

/* An event of the same PMU and modes that only counts, and can lead the group of `member`. */
struct perf_event_attr sprof_attr_leader(const struct perf_event_attr *member, uint64_t config);

/* An event that counts nothing, and can share a ring with those that sample. */
struct perf_event_attr sprof_attr_placeholder(void);

/* Makes the event report mappings, names, forks and exits. */
void sprof_attr_track_tasks(struct perf_event_attr *attr);

/* The ring space that one sample takes, roughly. */
uint64_t sprof_attr_sample_size(const struct perf_event_attr *attr);

#endif
