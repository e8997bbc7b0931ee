/* The open events of a recording: one for each thread that was there at the start, each planned
 * event and each CPU that it covers. Threads and processes that come later inherit them.
 * Or else one for each event and CPU, which capture/cpu_events.h opens. */
#ifndef SPROF_CAPTURE_COUNTERS_H
#define SPROF_CAPTURE_COUNTERS_H

#include "capture/cpu_rings.h"
#include "support/map.h"

struct sprof_event_totals {
    uint64_t counted;
    uint64_t enabled_ns;
    uint64_t running_ns;
    uint64_t lost; /* 0 before Linux 6.0 */
};

struct sprof_counters {
    const struct sprof_system *system;
    const struct sprof_plan *plan;
    const struct sprof_cpu_rings *rings;
    SPROF_VEC(struct sprof_counter) sampling; /* those of one owner and event are adjacent */
    SPROF_VEC(int) tracker_fds;
    struct sprof_map event_of_id;
    size_t ended_count; /* the leading counters whose tasks have all ended */
    size_t next_to_read;
    struct sprof_event_totals totals[SPROF_MAX_EVENTS + 1]; /* of the plan's events, as last read */
};

/* The arguments must outlive the counters. */
void sprof_counters_init(struct sprof_counters *counters, const struct sprof_system *system,
                         const struct sprof_plan *plan, const struct sprof_cpu_rings *rings);
void sprof_counters_close(struct sprof_counters *counters);

/* Open the plan's events, or its tracker, on a thread. One that has gone is no error. */
bool sprof_counters_sample(struct sprof_counters *counters, int32_t tid, struct sprof_error *error);
bool sprof_counters_track(struct sprof_counters *counters, int32_t tid, struct sprof_error *error);

/* Takes over an event that was opened elsewhere. Its owner is a thread, or stands for a CPU. */
bool sprof_counters_add(struct sprof_counters *counters, int fd, int32_t owner, uint32_t event,
                        struct sprof_error *error);

/* Closes an owner's counters. What they counted stays in the totals. */
void sprof_counters_retire(struct sprof_counters *counters, int32_t owner);

/* The index in the plan of the event with a kernel id. 0 for the tracker. */
uint32_t sprof_counters_event_of(const struct sprof_counters *counters, uint64_t id);

/* A descriptor that hangs up when some of the sampled tasks have ended; -1 once all have. Polling
 * it can take a ring's wake-up, so ask for POLLIN too. */
int sprof_counters_live_fd(const struct sprof_counters *counters);

/* Call it when that descriptor has hung up. */
void sprof_counters_skip_ended(struct sprof_counters *counters);

void sprof_counters_disable(const struct sprof_counters *counters);

/* Updates the totals, which take in ended tasks too, from about `most` of the counters. The next
 * call goes on from there. */
void sprof_counters_read(struct sprof_counters *counters, size_t most);

#endif
