/* The attrs that sprof would like, before the kernel has had its say. */
#ifndef SPROF_EVENT_ATTR_H
#define SPROF_EVENT_ATTR_H

#include <linux/perf_event.h>
#include <time.h>

#include "sprof/recorder.h"

/* One of the two clocks that hardware events accept. */
#define SPROF_SAMPLE_CLOCK CLOCK_MONOTONIC

/* Completes the attr of a parsed request. */
void sprof_attr_for_sampling(struct perf_event_attr *attr,
                             const struct sprof_record_options *options);

/* An event that counts nothing, and can share a ring with those that sample. */
struct perf_event_attr sprof_attr_placeholder(void);

/* Makes the event report mappings, names, forks and exits. */
void sprof_attr_track_tasks(struct perf_event_attr *attr);

/* The ring space that one sample takes, roughly. */
uint64_t sprof_attr_sample_size(const struct perf_event_attr *attr);

/* Samples in a second of CPU time. A guess for an event that is neither timed nor a clock. */
uint64_t sprof_attr_sample_rate(const struct perf_event_attr *attr);

#endif
