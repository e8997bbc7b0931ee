/* How often events take samples. */
#ifndef SPROF_EVENT_RATE_H
#define SPROF_EVENT_RATE_H

#include "event/request.h"
#include "sprof/recorder.h"

/* The most samples a second that the kernel allows an event now; past it, it throttles. It lowers
 * the limit by itself when samples take long. */
uint64_t sprof_max_sample_rate(const struct sprof_system *system);

/* These three are false when memory runs out. */

/* Before a sampled event is tried: sets its attr's rate, `is_paced` and `rate_hz`. */
bool sprof_choose_rate(const struct sprof_system *system,
                       const struct sprof_record_options *options,
                       struct sprof_event_request *request, struct sprof_run *run);

/* Once it opens: corrects them for the clock of its cores, if it counts cycles. */
bool sprof_fit_rate_to_clock(const struct sprof_system *system, struct sprof_event_request *request,
                             struct sprof_run *run);

bool sprof_note_lowered_rate(struct sprof_run *run, uint64_t frequency);

/* As the system's open_event. If the kernel's limit has fallen below the attr's frequency since the
 * plan was made, this lowers `attr->sample_freq` to it and tries again. */
int sprof_open_within_rate_limit(const struct sprof_system *system, struct perf_event_attr *attr,
                                 int32_t tid, int cpu, int leader_fd);

#endif
